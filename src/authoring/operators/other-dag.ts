import { isPlainObject } from '../json.js';

/** Lets an operator name another DAG by what its `dag()` call returned. */
export function dagIdOf(target: unknown): unknown {
  return isPlainObject(target) && 'dagId' in target ? target.dagId : target;
}
