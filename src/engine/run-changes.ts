import type { RunChange, RunSnapshot } from '../spec/run.js';
import { isFinal } from '../spec/states.js';
import { type Graph, isTeardown } from './graph.js';
import { allInstances, type Instance, selectInstances } from './instance.js';
import { clearRecord, markRecord } from './tries.js';

/** What people ask for, and what the run's own timeout does. */
export type Intervention = RunChange | { kind: 'cancel' } | { kind: 'timeout' };

/** The instances that an intervention rewrites. Any of them that is running must be stopped first. */
export function affectedBy(change: Intervention, graph: Graph, { tasks }: RunSnapshot): Instance[] {
  if ('instances' in change) return selectInstances(graph, tasks, change.instances);
  return allInstances(graph, tasks).filter(
    ({ node, record }) => !isFinal(record.state) && (change.kind === 'timeout' || !isTeardown(node)),
  );
}

export function intervene(change: Intervention, affected: Instance[], snapshot: RunSnapshot, now: number): void {
  for (const { record } of affected) {
    const started = record.tries > (record.clearedAt ?? 0);
    if (change.kind === 'clear') clearRecord(record, now);
    else if (change.kind === 'mark') {
      markRecord(record, change.state, now, change.state === 'failed' ? 'Marked as failed.' : undefined);
    } else if (isFinal(record.state)) continue;
    else if (change.kind === 'cancel') {
      markRecord(record, started ? 'failed' : 'skipped', now, started ? 'The run was cancelled.' : undefined);
    }
    // As in Airflow, a timeout skips what was under way and leaves the rest unreached.
    else if (record.state !== null) markRecord(record, 'skipped', now);
  }
  if (change.kind === 'cancel' || change.kind === 'timeout') snapshot.stopped = change.kind;
  else if (change.kind === 'clear' || snapshot.end !== undefined) snapshot.stopped = undefined;
}
