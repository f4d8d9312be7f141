import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { RUNNER_VARIABLE } from '../../src/spec/runner-messages.js';

const POLL_MS = 15;
/** Only a process stuck in the kernel outlives SIGKILL, and waiting longer would not help. */
const KILL_WAIT_MS = 2000;

/** Ends a runner and all that it started, and resolves once they are gone. */
export async function killTree(runnerPid: number, graceMs: number): Promise<void> {
  const known = new Set([runnerPid]);
  const alive = (): number[] => (process.platform === 'linux' ? membersOfTree(runnerPid, known) : groupOf(runnerPid));
  signalAll(alive(), 'SIGTERM');
  const killAt = Date.now() + graceMs;
  for (;;) {
    await pause(POLL_MS);
    const pids = alive();
    if (pids.length === 0 || Date.now() > killAt + KILL_WAIT_MS) return;
    if (Date.now() >= killAt) signalAll(pids, 'SIGKILL');
  }
}

function signalAll(pids: number[], signal: NodeJS.Signals | 0): number[] {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  });
}

function groupOf(runnerPid: number): number[] {
  return signalAll([-runnerPid], 0);
}

/** `known` remembers members, because a parent's death cuts the line to its children. */
export function membersOfTree(runnerPid: number, known = new Set([runnerPid])): number[] {
  const processes = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => {
      const stat = readOrEmpty(`/proc/${name}/stat`);
      // The command's name comes in brackets, and may hold anything.
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return stat && state !== 'Z' ? [{ pid: Number(name), parent: Number(parent), session: Number(session) }] : [];
    });
  const mark = `\0${RUNNER_VARIABLE}=${runnerPid}\0`;
  for (const { pid, session } of processes) {
    if (known.has(pid) || pid === process.pid) continue;
    if (session === runnerPid || `\0${readOrEmpty(`/proc/${pid}/environ`)}`.includes(mark)) known.add(pid);
  }
  for (const member of known) {
    for (const { pid, parent } of processes) if (parent === member) known.add(pid);
  }
  return processes.map(({ pid }) => pid).filter((pid) => known.has(pid));
}

/** A process may end at any moment, or belong to someone else. */
function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}
