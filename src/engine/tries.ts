import type { TaskOutcome } from '../spec/activity-messages.js';
import type { InstanceRecord, TryRecord } from '../spec/run.js';
import type { FinalState } from '../spec/states.js';
import type { Instance } from './instance.js';

/** Older tries keep their logs, but leave the run's state. */
const TRIES_KEPT = 20;

export const WORKER_LOST = 'The worker was lost before the try ended: it died, froze or could not reach the cluster.';

/** The try after which no retry follows. A clear gives a task its retries anew. */
export function lastTryOf({ node, record }: Instance): number {
  return (record.clearedAt ?? 0) + (node.spec.retry?.retries ?? 0) + 1;
}

/** The try that runs next: the open one if it is waiting, else a new one. */
export function nextTryOf(record: InstanceRecord): number {
  return record.wait ? record.tries : record.tries + 1;
}

export function openTryOf(record: InstanceRecord): TryRecord | undefined {
  const last = record.history?.at(-1);
  return last?.state === undefined ? last : undefined;
}

/** Opens `tryNumber`. Earlier tries that never reported an end were lost with their worker. */
export function beginTry(record: InstanceRecord, tryNumber: number, now: number): void {
  while (record.tries < tryNumber) {
    if (openTryOf(record)) endTry(record, 'failed', now, WORKER_LOST);
    record.tries++;
    record.history = [...(record.history ?? []).slice(1 - TRIES_KEPT), { try: record.tries, start: now }];
    record.xcoms = record.skip = record.error = undefined;
  }
}

/** Takes back a try in which no task code ran. */
export function revokeTry(record: InstanceRecord): void {
  if (record.wait || !openTryOf(record)) return;
  record.history!.pop();
  record.tries--;
}

export function endTry(record: InstanceRecord, state: FinalState, now: number, error?: string): void {
  const open = openTryOf(record);
  if (open) Object.assign(open, { state, end: now, error });
  record.error = error;
  record.wait = record.approval = record.dueAt = record.blockedBy = undefined;
}

/** Notes when a try really began, and what it pushed. Pushes from before a wait stay unless replaced. */
export function recordOutcome(record: InstanceRecord, { tryNumber, start, end, xcoms }: TaskOutcome): void {
  beginTry(record, tryNumber, start ?? end);
  const current = record.history?.at(-1);
  if (current && start !== undefined && !record.wait) current.start = start;
  if (!xcoms) return;
  const replaced = new Set(xcoms.map(({ key }) => key));
  record.xcoms = [...(record.xcoms ?? []).filter(({ key }) => !replaced.has(key)), ...xcoms];
  record.pushedAt = end;
}

/** Makes an instance run again as its next try. */
export function clearRecord(record: InstanceRecord, now: number): void {
  endTry(record, 'failed', now, 'Cleared before it ended.');
  record.state = null;
  record.clearedAt = record.tries;
  record.xcoms = record.skip = record.error = undefined;
}

export function markRecord(record: InstanceRecord, state: FinalState, now: number, error?: string): void {
  endTry(record, state, now, error);
  record.state = state;
}
