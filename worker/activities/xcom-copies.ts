import { LRUCache } from 'lru-cache';
import { XComTable } from '../../src/engine/xcom-table.js';
import type { XComUpdate } from '../../src/spec/activity-messages.js';

/** A copy that was dropped only costs its run one more message. */
const copies = new LRUCache<string, { version: number; table: XComTable }>({
  max: 200,
  ttl: 60_000,
  ttlAutopurge: true,
});

/** This worker's copy of the XComs of a run with inline tasks, or undefined if the update does not follow on from it. */
export function updatedCopy(executionId: string, { since, upTo, changes }: XComUpdate): XComTable | undefined {
  const copy = since === 0 ? { version: 0, table: new XComTable() } : copies.get(executionId);
  if (copy?.version !== since) return undefined;
  for (const change of changes) copy.table.apply(change);
  copy.version = upTo;
  if (since === 0) copies.set(executionId, copy);
  return copy.table;
}

export function tableOf({ changes }: XComUpdate): XComTable {
  const table = new XComTable();
  for (const change of changes) table.apply(change);
  return table;
}
