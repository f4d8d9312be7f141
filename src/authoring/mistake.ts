import { inspect, types } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import { DagtideError, isDagtideError, messageOf } from '../spec/errors.js';

/** Enough to reach the user's line from the deepest of our own calls. */
const STACK_FRAMES = 40;

/** A fault in a DAG's definition. Its stack runs through the line that made it. */
export function mistake(message: string): DagtideError {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = STACK_FRAMES;
  const error = new DagtideError('invalid', message);
  Error.stackTraceLimit = limit;
  return error;
}

/** Gives an error found late the frames of the call that caused it. */
export function blame(error: Error, site: Error): Error {
  const frames = (site.stack ?? '').split('\n').filter((line) => /^\s+at /.test(line));
  error.stack = [`${error.name}: ${error.message}`, ...frames].join('\n');
  return error;
}

/** Marks what was thrown while a DAG was being built with that DAG's id, and names it in our own messages. */
export function attributeToDag(thrown: unknown, dagId: unknown): Error {
  const error = types.isNativeError(thrown) ? thrown : mistake(messageOf(thrown));
  if (typeof dagId !== 'string' || 'dagId' in error) return error;
  if (isDagtideError(error) && !error.message.includes(`DAG "${dagId}"`) && !error.message.startsWith('The DAG id')) {
    error.message = `DAG "${dagId}": ${error.message}`;
    blame(error, error);
  }
  return Object.assign(error, { dagId });
}

/** A short rendering of any value, for a message. */
export function shown(value: unknown): string {
  if (typeof value === 'function') return value.name ? `the function ${value.name}` : 'a function';
  return inspect(value, { depth: 1, maxArrayLength: 5, maxStringLength: 80, breakLength: Infinity });
}

/** " Did you mean ...?" when one of `known` is near, and otherwise nothing. */
export function suggestion(given: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const camelCase = given.replace(/_+(.)/g, (_, letter: string) => letter.toUpperCase());
  const prefixed = known.find((name) => name.endsWith(`.${given}`));
  const nearest = known.includes(camelCase) ? camelCase : (prefixed ?? closest(given, known));
  const near = nearest === prefixed || distance(camelCase, nearest) <= Math.max(2, given.length / 3);
  return near ? ` Did you mean "${nearest}"?` : '';
}
