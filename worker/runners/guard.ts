import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { builtFile } from '../../src/settings/package-files.js';

/** With `leaseMs`, the guard kills every runner unless it hears again within that time. Null calls that off. */
export type GuardOrder = { watch: number } | { forget: number } | { leaseMs: number | null };

const watched = new Set<number>();
let orders: Socket | undefined;

/** Makes sure that a runner's process tree ends with this process, however that ends. */
export function guardRunner(pid: number): void {
  if (watched.has(pid)) return;
  send({ watch: pid });
  watched.add(pid);
}

export function forgetRunner(pid: number): void {
  if (watched.delete(pid)) send({ forget: pid });
}

export function leaseRunners(leaseMs: number | null): void {
  send({ leaseMs });
}

function send(order: GuardOrder): void {
  (orders ??= startGuard()).write(`${JSON.stringify(order)}\n`);
}

function startGuard(): Socket {
  const guard = spawn(process.execPath, [builtFile('worker/runners/guard-main.js')], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
  });
  const input = guard.stdin as Socket;
  // If someone kills the guard, the next order starts another.
  input.on('error', () => {});
  guard.on('exit', () => (orders = undefined));
  guard.unref();
  input.unref();
  for (const pid of watched) input.write(`${JSON.stringify({ watch: pid })}\n`);
  return input;
}
