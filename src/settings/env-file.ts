import { statSync } from 'node:fs';
import { DagtideError } from '../spec/errors.js';
import { readTextFile } from './text-file.js';

const BLANK_OR_COMMENT = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const NAME = /[^\S\n]*(?:export[^\S\n]+)?([\p{L}\p{M}\p{N}_.-]+)[^\S\n]*=/uy;
const QUOTED = /[^\S\n]*(?:'([^']*)'|"((?:[^"\\]|\\[^])*)")[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const BARE = /(?![^\S\n]*['"])([^\n]*)\n?/y;
const JSON_LIKE = /^\s*[{[].*[}\]]\s*$/s;

/**
 * Node's own parser and dotenv both cut an unquoted value at any `#`, which passwords hold, and pass over a line
 * that they cannot read. Here, as in a shell, a comment starts after a space; and a bad line is an error.
 */
export function parseEnvFile(
  source: string,
  path: string,
  { bareComments = true } = {},
): [name: string, value: string][] {
  const text = source.replace(/\r\n?/g, '\n');
  const entries: [string, string][] = [];
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  };
  // The line itself is not quoted, since it may hold a secret.
  const refuse = (problem: string): never => {
    throw new DagtideError('invalid', `${path}, line ${text.slice(0, position).split('\n').length}: ${problem}`);
  };

  while (position < text.length) {
    if (take(BLANK_OR_COMMENT)) continue;
    const name = take(NAME)?.[1] ?? refuse('expected NAME=value, or a comment that starts with #.');
    const quoted = take(QUOTED);
    if (quoted) {
      entries.push([name, quoted[1] ?? unescape(quoted[2] ?? '')]);
    } else {
      const bare =
        take(BARE)?.[1] ??
        refuse(`the quotes round the value of ${name} do not match. Put 'single quotes' round all of it.`);
      entries.push([name, (bareComments && !JSON_LIKE.test(bare) ? bare.replace(/\s#.*/s, '') : bare).trim()]);
    }
  }
  return entries;
}

function unescape(text: string): string {
  return text.replace(/\\([n"\\])/g, (_escape, letter: string) => (letter === 'n' ? '\n' : letter));
}

/** Adds the file's entries to this process's environment, which tasks inherit. What is already set wins. */
export function loadEnvFile(path: string): void {
  // A Python environment is often a folder of the same name.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true) return;
  for (const [name, value] of new Map(parseEnvFile(readTextFile(path), path))) process.env[name] ??= value;
}
