import type { PastCheck } from '../spec/activity-messages.js';
import type { RunSnapshot } from '../spec/run.js';
import { buildGraph } from './graph.js';
import { stateOfTask } from './run-result.js';

/** Airflow's rule: in the previous run, the task, and its children if it waits for them, succeeded or were skipped. */
export function pastObstacles(previous: RunSnapshot, checks: PastCheck[]): (string | null)[] {
  const graph = buildGraph(previous.spec);
  return checks.map(({ taskId, waitForDownstream }) => {
    const node = graph.byId.get(taskId);
    // A new task has no past.
    if (!node) return null;
    for (const awaited of waitForDownstream ? [node, ...node.children] : [node]) {
      const state = stateOfTask(previous.tasks[awaited.position]!);
      if (state === 'success' || state === 'skipped') continue;
      const option = awaited === node ? 'dependsOnPast' : 'waitForDownstream';
      const remedy = state === 'failed' || state === 'upstream_failed' ? ' Clear it, or mark it as a success.' : '';
      return `${option}: "${awaited.id}" is ${state ?? 'not yet reached'} in the previous run, ${previous.run.runId}.${remedy}`;
    }
    return null;
  });
}
