import { createInterface } from 'node:readline';
import { DagtideError } from '../spec/errors.js';
import { printable } from './terminal.js';

/** Returns once the person has agreed, there or with `--yes`, and throws otherwise. */
export async function confirm(question: string, yes: boolean): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    throw new DagtideError('invalid', `${question} There is no terminal to ask at, so add --yes to go ahead.`);
  }
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    lines.once('close', () => resolve('')).question(`${printable(question)} [y/N] `, resolve);
  });
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new DagtideError('failed', 'Nothing was changed.');
}
