import { readTextFile } from '../settings/text-file.js';
import { jsonMembers } from '../store/json-members.js';

/** `--conf` as checked JSON text. `@name` reads a file, and `@-` standard input. */
export function readConf(given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const path = given.startsWith('@') ? given.slice(1) : undefined;
  const text = path === undefined ? given : readTextFile(path);
  jsonMembers(text, path ?? '--conf');
  return text.trim();
}
