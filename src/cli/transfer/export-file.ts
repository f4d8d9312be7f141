import { open } from 'node:fs/promises';
import { printExact } from '../terminal.js';

/** To standard output for `-`, and otherwise to a file that only its owner can read, since it holds secrets. */
export async function writeExportFile(path: string, text: string): Promise<void> {
  if (path === '-') return printExact(text);
  const file = await open(path, 'w', 0o600);
  try {
    if ((await file.stat()).isFile()) await file.chmod(0o600);
    await file.writeFile(text);
  } finally {
    await file.close();
  }
}
