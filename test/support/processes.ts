import { existsSync, readFileSync } from 'node:fs';

/** A zombie counts as dead: in a container, nobody may be there to reap it. */
export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
