import type { SkipRequest } from '../spec/run.js';
import { type Graph, relatives, type TaskNode } from './graph.js';

/** The tasks that a branch or short circuit skips. */
export function skippedTasks(graph: Graph, skipper: TaskNode, request: SkipRequest): TaskNode[] {
  const reach = skipper.links.filter(({ kind }) => kind === 'skipper').map(({ to }) => to);
  if ('only' in request) {
    const named = new Set(request.only);
    return reach.filter(({ id }) => named.has(id));
  }
  const followed = request.follow.flatMap((id) => graph.byId.get(id) ?? []);
  // A join that is also a direct child must survive, or a branch could never be empty.
  const spared = new Set([...followed, ...relatives(followed, 'children')]);
  return reach.filter((node) => !spared.has(node));
}
