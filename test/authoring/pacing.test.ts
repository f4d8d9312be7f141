import { dag, externalTask, sensor, triggerDag } from 'dagtide';
import { executeTask } from '../../src/authoring/execution/execute.js';

/** The seconds between one task's checks until it gives up, on a clock that jumps to the end of each wait. */
async function pausesOf(add: () => unknown, readRuns = async (): Promise<unknown[]> => [{ state: 'running' }]) {
  const declared = dag('d', add);
  const run = { dagId: 'd', logicalDate: '2026-01-01T00:00:00Z', dataInterval: {}, conf: '{}' };
  const ask = async (name: string) => (name === 'triggerRun' ? { runId: 'r', existed: false } : readRuns());
  const host: any = { ask, tell() {}, log() {}, signal: new AbortController().signal };
  const pauses: number[] = [];
  for (let job: any = { run, taskId: 't', tryNumber: 1, lastTry: 1, now: 0 }; ;) {
    const result = await executeTask(declared, job, host);
    if (result.kind !== 'wait') return { pauses, result };
    const { until, resume } = result.wait;
    pauses.push(Math.round((until! - job.now) / 1000));
    job = { ...job, now: until, resumed: { start: 0, count: pauses.length, state: resume } };
  }
}

test("backoff doubles up to maxWait, by the job's clock, and the last check falls on the deadline", async () => {
  const options = { pokeInterval: '1h', exponentialBackoff: true, maxWait: '6h', timeout: '20h' };
  const { pauses, result } = await pausesOf(() => sensor('t', () => false, options));
  expect(pauses.map((seconds) => Math.round(seconds / 3600))).toEqual([1, 2, 4, 6, 6, 1]);
  expect(result).toMatchObject({ kind: 'failed', fatal: true });
});

test('triggerDag looks again after a second, and backs off to its pokeInterval', async () => {
  const options = { waitForCompletion: true, pokeInterval: '10s', timeout: '1m' };
  const { pauses } = await pausesOf(() => triggerDag('t', 'other', options));
  expect(pauses.slice(0, 6)).toEqual([1, 2, 4, 8, 10, 10]);
});

test('a run that is gone fails the task that waits for it', async () => {
  const answers = [() => Promise.reject(new Error('No worker answered.')), async () => []];
  const { pauses, result } = await pausesOf(
    () => triggerDag('t', 'other', { waitForCompletion: true }),
    () => answers.shift()!(),
  );
  expect(pauses).toEqual([1]);
  expect(result).toMatchObject({ kind: 'failed', error: expect.stringContaining('"other" was refused') });
});

test('externalTask keeps waiting while the other run cannot be read', async () => {
  const run = { run: { logicalDate: '2026-01-01T00:00:00Z' }, state: 'success' };
  const answers = [() => Promise.reject(new Error('No worker answered.')), async () => [run]];
  expect(
    await pausesOf(
      () => externalTask('t', 'other'),
      () => answers.shift()!(),
    ),
  ).toEqual({ pauses: [60], result: { kind: 'success' } });
});
