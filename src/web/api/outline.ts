import type { TaskDescription } from '../../spec/dag-description.js';
import type { DagSpec, TaskSpec } from '../../spec/dag-spec.js';

export interface OutlineTask
  extends
    Pick<TaskSpec, 'id' | 'upstream' | 'group' | 'triggerRule' | 'role' | 'pool' | 'queue'>,
    Partial<Pick<TaskDescription, 'operator' | 'owner' | 'description'>> {
  mapped?: true;
  retries?: number;
}

/** The shape of a DAG, from which the grid's rows and the graph are drawn. */
export interface Outline {
  tasks: OutlineTask[];
  groups: { id: string; parent?: string; mapped?: true }[];
}

/** A run's own spec may have tasks that today's descriptions lack. */
export function outlineOf(
  { tasks, groups = [] }: DagSpec,
  descriptions: Record<string, TaskDescription> = {},
): Outline {
  return {
    tasks: tasks.map(({ id, upstream, group, triggerRule, role, pool, queue, expand, retry }) => {
      const { operator, owner, description } = Object.hasOwn(descriptions, id)
        ? descriptions[id]!
        : ({} as OutlineTask);
      const options = { triggerRule, role, pool, queue, retries: retry?.retries };
      return { id, upstream, group, operator, owner, description, mapped: expand && true, ...options };
    }),
    groups: groups.map(({ id, parent, expand }) => ({ id, parent, mapped: expand && true })),
  };
}
