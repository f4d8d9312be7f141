import { dag, empty, externalTask, FailTask, group, operator, task, triggerDag } from 'dagtide';

const child = dag('child', () => {
  operator('echo', ({ conf }) => {
    if (conf.fail) throw new FailTask('as planned');
    return conf.value;
  });
});

dag('parent', () => {
  const value = operator('value', () => 41);
  const runId = triggerDag('waits', child, { conf: { value }, waitForCompletion: true });
  operator('read', async ({ ti }) =>
    ti.xcomPull({ dagId: 'child', runId: await ti.xcomPull(runId), taskIds: 'echo' }),
  ).after(runId);
  triggerDag('child_fails', 'child', { conf: { fail: true }, waitForCompletion: true, retries: 1, retryDelay: 0 });
  triggerDag('unknown', 'no_such_dag');
});

dag('named', { defaultArgs: { retries: 1, retryDelay: 0 } }, () => {
  triggerDag('first', 'named_child', { triggerRunId: 'fixed', waitForCompletion: true }).before([
    triggerDag('again', 'named_child', { triggerRunId: 'fixed' }),
    triggerDag('skips', 'named_child', { triggerRunId: 'fixed', skipWhenAlreadyExists: true }),
    triggerDag('resets', 'named_child', { triggerRunId: 'fixed', resetDagRun: true, waitForCompletion: true }),
  ]);
});

dag('named_child', () => void operator('work', () => 1));

dag('upstream', () => {
  group('load', () => task('part', (n: number) => n).expand([1, 2]));
  empty('good');
  operator('bad', () => Promise.reject(new Error('as planned')));
});

dag('downstream', { defaultArgs: { pokeInterval: '300ms' } }, () => {
  const executionDelta = '1d';
  externalTask('task', 'upstream', { externalTaskIds: 'good', executionDelta });
  externalTask('group', 'upstream', { externalTaskGroupId: 'load', logicalDate: '2026-05-01' });
  externalTask('run', 'upstream', { allowedStates: ['failed'], executionDelta });
  externalTask('fails', 'upstream', { externalTaskIds: ['good', 'bad'], failedStates: ['failed'], executionDelta });
  externalTask('skips', 'upstream', { externalTaskIds: 'bad', skippedStates: ['failed'], executionDelta });
  externalTask('misspelt', 'upstream', { externalTaskIds: 'god', executionDelta, softFail: true });
  externalTask('other_date', 'upstream', { timeout: '500ms' });
});

dag('watermark', () => {
  operator('advance', async ({ ti, conf }) => {
    const previous = await ti.xcomPull({ taskIds: 'advance', key: 'mark', includePriorDates: true, default: 'none' });
    if (conf.mark) ti.xcomPush('mark', conf.mark);
    return previous;
  });
});
