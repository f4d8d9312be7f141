import { readFileSync } from 'node:fs';
import { DagtideError, messageOf } from '../spec/errors.js';

/** Reads a file that a person saved, or standard input for `-`. A byte order mark is dropped. */
export function readTextFile(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path === '-' ? 0 : path));
  } catch (error) {
    const reason =
      (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
        ? 'it is not UTF-8 text. Save it again with the encoding UTF-8.'
        : messageOf(error);
    throw new DagtideError('invalid', `Cannot read ${path}: ${reason}`, { cause: error });
  }
}
