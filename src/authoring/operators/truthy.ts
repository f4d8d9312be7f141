import { isPlainObject } from '../json.js';

/** Python's rule, which Airflow's users rely on: an empty list or object is false too. */
export function isTruthy(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isPlainObject(value) ? Object.keys(value).length > 0 : Boolean(value);
}
