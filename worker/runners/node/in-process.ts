import type { CallbackJob, TaskJob, TaskResult } from '../../../src/spec/runner-messages.js';
import type { JobHost } from '../runner.js';
import { captureConsole } from './console-capture.js';
import { type Dag, dagOf, perform, type TaskHost } from './perform.js';

/** Runs an inline task's job on this thread. */
export async function runInline(job: TaskJob | CallbackJob, host: JobHost): Promise<TaskResult> {
  const found = await captureConsole(
    () => {},
    () => dagOf(job),
  );
  return 'dag' in found ? runInProcess(found.dag, job, host) : found.instead;
}

/** Nothing can stop a function here: when the signal aborts, the job ends and the function is left to itself. */
export function runInProcess(dag: Dag, job: TaskJob | CallbackJob, host: JobHost): Promise<TaskResult> {
  return new Promise((resolve, reject) => {
    const { signal } = host;
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    let told: Promise<unknown> = Promise.resolve();
    const taskHost: TaskHost = {
      signal,
      log: host.log,
      ask: (name, argument) => told.then(() => host.ask(name, argument)),
      tell: (name, argument) => void (told = told.then(() => host.ask(name, argument)).catch(reject)),
    };
    host.onStart?.();
    captureConsole(
      (chunk) => void host.log(chunk),
      () => perform(dag, job, taskHost),
    )
      .then((result) => told.then(() => resolve(result)), reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
