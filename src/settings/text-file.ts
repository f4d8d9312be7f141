import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { DagtideError, messageOf } from '../spec/errors.js';

/** Reads a file that a person saved, or standard input for `-`. A byte order mark is dropped. */
export function readTextFile(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path === '-' ? 0 : path);
  } catch (error) {
    throw new DagtideError('invalid', `Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw new DagtideError('invalid', `${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
}
