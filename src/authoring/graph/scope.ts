import { types } from 'node:util';
import { mistake } from '../mistake.js';
import type { Scope } from './nodes.js';

let current: Scope | undefined;

/** `what` is the thing being added, for the message when no DAG is open. */
export function currentScope(what: string): Scope {
  if (current) return current;
  throw mistake(`${what} is outside any DAG. Tasks and dependencies are added while the body of dag() runs.`);
}

export function withinScope<T>(scope: Scope, body: () => T): T {
  const outer = current;
  current = scope;
  try {
    const result = body();
    if (!types.isPromise(result)) return result;
    // What it adds after its first await fails too, for the reason that is reported here.
    result.catch(() => {});
    throw mistake('The body of a DAG or group cannot be async. Await inside a task, or before calling dag().');
  } finally {
    current = outer;
  }
}
