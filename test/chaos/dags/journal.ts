import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { context, sh } from 'dagtide';

const folder = process.env.CHAOS_FOLDER!;
const journal = join(folder, 'journal');
const BEAT_MS = 200;

function entry(event: string, { dagId, runId, ti }: any, detail?: unknown) {
  const instance = { taskId: ti?.taskId, mapIndex: ti?.mapIndex, tryNumber: ti?.tryNumber };
  return { event, dagId, runId, ...instance, detail, pid: process.pid, worker: process.ppid };
}

export function note(event: string, of: object = context(), detail?: unknown) {
  appendFileSync(journal, `${JSON.stringify({ ...entry(event, of, detail), at: Date.now() })}\n`);
}

export const noteCallback = (of: { event: string }) => note(`on ${of.event}`, of);

/** Shows that it is alive until it is done, so that the journal tells when it was really running. */
async function workUntil(isDone: () => boolean, detail?: unknown) {
  note('start', context(), detail);
  console.log('working');
  while (!isDone()) await pause(BEAT_MS).then(() => note('beat'));
  note('end');
}

export function work(ms = 0, detail?: unknown) {
  const end = Date.now() + ms;
  return workUntil(() => Date.now() >= end, detail);
}

export const isOpen = (gate: string) => existsSync(join(folder, gate));

/** A first try works until the test opens the gate, or ends it. Later ones are quick. */
export function workAtGate(gate: string) {
  return workUntil(() => context().ti.tryNumber > 1 || isOpen(gate));
}

/** The same from a shell, with a grandchild that has left its session and outlives a careless kill. */
export function shellWork(seconds: number) {
  const line = (event: string) => JSON.stringify(entry(event, context())).replace(/}$/, ',"at":');
  const write = (event: string) => sh`echo ${line(event)}"$(date +%s%3N)}" >> ${journal}`;
  const lingering = sh`setsid bash -c 'exec -a "$0" sleep 3600' ${`${folder}/lingering`} > /dev/null 2>&1 &`;
  return sh`${write('start')}; ${lingering} sleep ${seconds}; kill $!; ${write('end')}`;
}
