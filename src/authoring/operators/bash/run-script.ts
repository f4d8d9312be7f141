import { type ChildProcessByStdio, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { DagtideError } from '../../../spec/errors.js';

export interface Script {
  code: string;
  env: NodeJS.ProcessEnv;
  /** Default a fresh folder, removed afterwards. */
  cwd?: string;
  /** Where that folder goes. Default the system's. */
  tempFolder?: string;
  signal: AbortSignal;
  /** The next chunk is not read until this settles. */
  onOutput(chunk: Buffer): void | Promise<void>;
}

/**
 * Node gives a child sockets, on which `> /dev/stdout` fails, so `cat` stands between as a real pipe. The second
 * `exec` makes bash forget that `cat`, which a bare `wait` in the script would otherwise wait for.
 */
const LAUNCH = 'exec "$BASH" -o pipefail /dev/fd/3 > >(command -p cat) 2>&1';

/** Gives the exit code, or the name of the signal that ended it. */
export async function runScript({ code, env, cwd, tempFolder, signal, onOutput }: Script): Promise<number | string> {
  signal.throwIfAborted();
  const folder = mkdtempSync(join(tempFolder ?? tmpdir(), 'dagtide-'));
  try {
    const child = start(code, env, cwd ?? folder, join(folder, 'command'));
    const stop = (): void => {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) killTree(child.pid);
      child.stdout.destroy();
    };
    const relay = async (): Promise<void> => {
      for await (const chunk of child.stdout) await onOutput(chunk as Buffer);
    };
    signal.addEventListener('abort', stop);
    try {
      const [[exitCode, signalName]] = await Promise.all([once(child, 'exit'), relay()]);
      signal.throwIfAborted();
      return (exitCode ?? signalName) as number | string;
    } catch (error) {
      stop();
      throw signal.aborted ? signal.reason : error;
    } finally {
      signal.removeEventListener('abort', stop);
    }
  } finally {
    // What the command left that cannot be removed is no reason to fail it.
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

type Child = ChildProcessByStdio<null, Readable, null>;

/**
 * The command goes in an open file that has no name. So it has no size limit, does not show in the list of processes,
 * and leaves no secret on the disk if this process is killed.
 */
function start(code: string, env: NodeJS.ProcessEnv, cwd: string, file: string): Child {
  writeFileSync(file, code);
  const script = openSync(file, 'r');
  try {
    unlinkSync(file);
    return spawn(findBash(), ['-c', LAUNCH], { cwd, env, stdio: ['ignore', 'pipe', 'ignore', script] }) as Child;
  } finally {
    closeSync(script);
  }
}

/** On the worker's PATH, which the command's own environment may not have. */
function findBash(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/bin'];
  const found = folders.map((folder) => join(folder, 'bash')).find((path) => existsSync(path));
  if (found) return found;
  throw new DagtideError('failed', "bash is not on the worker's PATH. Install it to run bash tasks.");
}

/** For a task inside the worker, whose process group is not ours to signal. Each is frozen so that it starts no more. */
function killTree(root: number): void {
  const tree = new Set([root]);
  for (const pid of tree) {
    send(pid, 'SIGSTOP');
    const children = spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout ?? '';
    for (const child of children.match(/\d+/g) ?? []) tree.add(Number(child));
  }
  for (const pid of tree) send(pid, 'SIGKILL');
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}
