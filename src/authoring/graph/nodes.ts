import type { TaskSpec } from '../../spec/dag-spec.js';
import type { SkipRequest, Wait } from '../../spec/run.js';
import type { Attempt } from '../execution/attempt.js';
import type { Path } from '../json.js';
import type { DAG_OPTIONS } from '../options/dag-options.js';
import type { DEFAULT_ARGS } from '../options/default-args.js';
import type { Parsed } from '../options/parse.js';
import type { TASK_OPTIONS } from '../options/task-options.js';
import type { Expression } from './expression.js';

/** What `dag()` gives. */
export interface Dag {
  readonly dagId: string;
  /** @internal */
  readonly graph: Graph;
}

export interface Graph {
  readonly dagId: string;
  readonly options: Parsed<typeof DAG_OPTIONS>;
  /** Its stack is that of the `dag()` call. */
  readonly site: Error;
  /** In the order of their declaration. */
  readonly tasks: Map<string, TaskNode>;
  readonly groups: Map<string, GroupNode>;
  edgeCount: number;
  /** No cycle can close before some edge points to a task declared earlier. From then on, edges remember their line. */
  readonly suspectEdges: { from: TaskNode; to: TaskNode; site: Error }[];
}

/** How a stretch of a try ended, when it threw nothing. */
export type Outcome = { value?: unknown; skip?: SkipRequest } | { wait: Wait };

export interface TaskNode {
  readonly id: string;
  readonly index: number;
  readonly graph: Graph;
  readonly group?: GroupNode;
  readonly operator: string;
  readonly options: Parsed<typeof TASK_OPTIONS>;
  readonly upstream: Set<TaskNode>;
  readonly downstream: Set<TaskNode>;
  readonly skips?: TaskSpec['skips'];
  /** The values that it takes whole. */
  readonly inputs: readonly Expression[];
  /** The list that it is mapped over. */
  readonly expand?: Expression;
  /** The mapped group that holds it, at any depth. */
  readonly mappedGroup?: GroupNode;
  /** Fields of its XComs that something maps over, by the key that each is pushed under. */
  readonly mappedFields: Map<string, { key: string; path: Path }>;
  /** Absent when there is nothing to run. */
  readonly execute?: (attempt: Attempt) => Promise<Outcome>;
}

export interface GroupNode {
  readonly id: string;
  readonly parent?: GroupNode;
  readonly expand?: Expression;
  /** Every task within, at any depth. */
  readonly tasks: TaskNode[];
  /** Set when its body has run. */
  roots: TaskNode[];
}

/** Where a new task goes: the DAG or group whose body is running. */
export interface Scope {
  readonly graph: Graph;
  readonly group?: GroupNode;
  readonly mappedGroup?: GroupNode;
  readonly prefix: string;
  readonly defaults: Parsed<typeof DEFAULT_ARGS>;
}

export function isMapped(task: TaskNode): boolean {
  return task.expand !== undefined || task.mappedGroup !== undefined;
}

/** Whether `reader` sees only the instance of `source` that has its own map index. */
export function sharesIndex(source: TaskNode, reader: TaskNode | undefined): boolean {
  return source.mappedGroup !== undefined && source.mappedGroup === reader?.mappedGroup;
}

/** Every task that can be reached from `start`, nearest first. */
export function* relatives(start: TaskNode, direction: 'upstream' | 'downstream'): Generator<TaskNode> {
  const seen = new Set(start[direction]);
  for (const task of seen) {
    yield task;
    for (const next of task[direction]) seen.add(next);
  }
}
