import type { Progress } from '../../spec/run-messages.js';
import { paint, paintState, printableLine } from '../terminal.js';

/** Later instances of a large map are shown only when they fail. */
const SHOWN_INSTANCES = 20;
const ERROR_LENGTH = 300;

export function instanceName(taskId: string, mapIndex: number | undefined): string {
  return mapIndex === undefined ? taskId : `${taskId}[${mapIndex}]`;
}

/** One line for a change of state. */
export function printProgress(
  progress: Progress,
  { stream, withRun }: { stream: NodeJS.WriteStream; withRun: boolean },
): void {
  const { dagId, runId, state } = progress;
  const hasFailed = state === 'failed' || state === 'up_for_retry';
  const task = progress.taskId === undefined ? undefined : progress;
  if (state === null || ((task?.mapIndex ?? 0) >= SHOWN_INSTANCES && !hasFailed)) return;
  const parts = [
    paint('dim', new Date().toTimeString().slice(0, 8), stream),
    withRun || !task ? `${printableLine(dagId)} ${paint('dim', printableLine(runId), stream)}` : '',
    task ? printableLine(instanceName(task.taskId, task.mapIndex)) : '',
    paintState(state, stream),
    task && task.tries > 1 ? `(try ${task.tries})` : '',
    progress.error && (task || hasFailed) ? printableLine(progress.error.slice(0, ERROR_LENGTH)) : '',
  ];
  stream.write(`${parts.filter(Boolean).join('  ')}\n`);
}
