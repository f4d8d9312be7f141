import type { InstanceId, InstanceRecord, TaskRecord } from '../spec/run.js';
import { type Graph, nodeOf, type TaskNode } from './graph.js';

/** One task instance of a run. Two of these name the same instance when they share `record`. */
export interface Instance {
  node: TaskNode;
  mapIndex?: number;
  record: InstanceRecord;
}

export function newInstanceRecord(): InstanceRecord {
  return { state: null, tries: 0 };
}

export function newTaskRecord(): TaskRecord {
  return { instances: [newInstanceRecord()] };
}

export function instancesOf(node: TaskNode, tasks: TaskRecord[]): Instance[] {
  const { expanded, instances } = tasks[node.position]!;
  return instances.map((record, index) => ({ node, mapIndex: expanded && index, record }));
}

export function allInstances(graph: Graph, tasks: TaskRecord[]): Instance[] {
  return graph.nodes.flatMap((node) => instancesOf(node, tasks));
}

/** An index that does not exist selects nothing; a task that does not exist is an error. */
export function selectInstances(graph: Graph, tasks: TaskRecord[], ids: InstanceId[]): Instance[] {
  return ids.flatMap(({ taskId, mapIndex }) => {
    const node = nodeOf(graph, taskId);
    const { expanded, instances } = tasks[node.position]!;
    if (mapIndex === undefined || !expanded) return instancesOf(node, tasks);
    const record = instances[mapIndex];
    return record ? [{ node, mapIndex, record }] : [];
  });
}

export function idOf({ node, mapIndex }: Instance): InstanceId {
  return { taskId: node.id, mapIndex };
}
