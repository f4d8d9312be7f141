import { DagtideError } from '../spec/errors.js';

/** An environment variable that is on, off or not set. */
export function readSwitch(name: string): boolean | undefined {
  const value = process.env[name];
  if (!value) return undefined;
  if (/^(true|1)$/i.test(value)) return true;
  if (/^(false|0)$/i.test(value)) return false;
  throw new DagtideError('invalid', `${name} must be true or false, not "${value}".`);
}
