import { appendFileSync } from 'node:fs';
import { chain, dag, empty, operator, type RunCallback, SkipTask, type TaskCallback, waitFor } from 'dagtide';

const note = (conf: Record<string, unknown>, line: string) => appendFileSync(conf.file as string, `${line}\n`);

const onTask: TaskCallback = async ({ conf, event, ti, error }) =>
  note(conf, `${ti.taskId} ${event} ${ti.tryNumber} ${error ?? (await ti.xcomPull(ti.taskId))}`);

const onRun: RunCallback = ({ conf, event, failedTasks }) => note(conf, `run ${event} [${failedTasks.toSorted()}]`);

const defaultArgs = {
  onSuccessCallback: onTask,
  onFailureCallback: onTask,
  onRetryCallback: onTask,
  onSkippedCallback: onTask,
  retryDelay: 0,
} as const;

dag('callbacks', { defaultArgs, onSuccessCallback: onRun, onFailureCallback: onRun }, () => {
  operator('good', () => 'result');
  empty('nothing');
  operator('bad', ({ ti }) => Promise.reject(new Error(`failure ${ti.tryNumber}`)), { retries: 1 });
  operator('exits', () => process.exit(3));
  chain(
    operator('skips', () => Promise.reject(new SkipTask())),
    empty('below'),
  );
  operator('faulty', () => 1, { onSuccessCallback: [() => Promise.reject(new Error('in the callback')), onTask] });
});

dag('late', { deadline: { after: '200ms', callback: onRun }, onSuccessCallback: onRun }, () => {
  waitFor('work', '2s');
});

dag('mailing', { defaultArgs: { retries: 1, retryDelay: 0 } }, () => {
  const fail = () => Promise.reject(new Error('disk full'));
  operator('loud', fail, { email: ['a@example.com', 'b@example.com'] });
  operator('final_only', fail, { email: 'c@example.com', emailOnRetry: false });
  operator('muted', fail, { email: 'd@example.com', emailOnRetry: false, emailOnFailure: false });
});
