import { join } from 'node:path';
import { isDagtideError, messageOf } from '../../spec/errors.js';
import { shown } from '../mistake.js';
import { isFailTask } from '../task-errors.js';

const MAX_CAUSES = 10;

/** Frames in these places say nothing about the user's code. */
const PLUMBING = [
  join(__dirname, '../../../src/'),
  join(__dirname, '../../../worker/'),
  'node:async_hooks',
  'node:internal/process/',
];

/** One line for a report. The class is named when it says something. */
export function summaryOf(thrown: unknown): string {
  if (typeof thrown === 'string') return thrown;
  const { name, message } = (thrown ?? {}) as Partial<Error>;
  if (typeof message !== 'string') return `The task threw ${shown(thrown)}`;
  const isPlain = !name || name === 'Error' || isDagtideError(thrown) || isFailTask(thrown);
  if (!message) return name ?? 'Error';
  return isPlain ? message : `${name}: ${message}`;
}

/** Stacks and causes only: an error's other fields often hold a whole request, credentials included. */
export function traceOf(thrown: unknown): string {
  const traces: string[] = [];
  const pending = [thrown];
  for (const error of pending) {
    if (traces.length > MAX_CAUSES) break;
    const { stack, cause, errors } = (error ?? {}) as Partial<AggregateError>;
    if (typeof stack !== 'string' || isDagtideError(error, 'failed')) traces.push(summaryOf(error));
    else traces.push(stack.includes(messageOf(error)) ? stack : `${summaryOf(error)}\n${stack}`);
    if (cause !== undefined) pending.push(cause);
    if (Array.isArray(errors)) pending.push(...errors.slice(0, MAX_CAUSES));
  }
  const lines = traces.join('\nCaused by: ').split('\n');
  return lines.filter((line) => !/^\s+at /.test(line) || !PLUMBING.some((place) => line.includes(place))).join('\n');
}
