import type { XComChange } from '../spec/activity-messages.js';
import type { XComSource } from '../spec/dag-spec.js';
import type { InstanceRecord, RunSnapshot } from '../spec/run.js';
import { sizeOf, type XCom, type XComPage, type XComQuery } from '../spec/values.js';

interface Pushes {
  xcoms: XCom[];
  pushedAt: number;
}

interface TaskXComs {
  instances?: number;
  /** By map index; a task that is not mapped has index 0. Sparse. */
  pushes: (Pushes | undefined)[];
  /** Each key's values in map order, kept so that taking one element of a long list is cheap. */
  lists: Map<string, XComPage['entries']>;
}

/** A run's XComs, indexed for pulls. It never opens a value. */
export class XComTable {
  /** Every change in order, from which a worker can build the same table. */
  readonly changes: XComChange[] = [];
  /** Of all that was ever applied: an upper bound for what the table holds. */
  bytes = 0;
  private readonly tasks = new Map<string, TaskXComs>();

  apply(change: XComChange): void {
    this.changes.push(change);
    const task: TaskXComs = this.tasks.get(change.taskId) ?? { pushes: [], lists: new Map() };
    this.tasks.set(change.taskId, task);
    task.lists.clear();
    if ('instances' in change) {
      task.instances = change.instances;
      task.pushes = [];
    } else {
      task.pushes[change.mapIndex ?? 0] = change;
      for (const { key, value } of change.xcoms) this.bytes += key.length + sizeOf(value);
    }
  }

  applyRecord(taskId: string, mapIndex: number | undefined, { xcoms = [], pushedAt = 0 }: InstanceRecord): void {
    const known = this.tasks.get(taskId)?.pushes[mapIndex ?? 0]?.xcoms ?? [];
    if (known !== xcoms && known.length + xcoms.length > 0) this.apply({ taskId, mapIndex, xcoms, pushedAt });
  }

  /** How many instances mapping over this value gives, or undefined if it is no list. */
  lengthOf({ taskId, key }: XComSource): number | undefined {
    const task = this.tasks.get(taskId);
    if (task?.instances !== undefined) return this.valuesOf(task, key).length;
    return find(task?.pushes[0], key)?.length;
  }

  isMapped(taskId: string): boolean {
    return this.tasks.get(taskId)?.instances !== undefined;
  }

  /** Stops before `maxBytes`, but always gives at least one entry if there is any. */
  page({ taskId, key, mapIndex, offset = 0, limit = Infinity }: XComQuery, maxBytes = Infinity): XComPage {
    const task = taskId === undefined ? this.lastToPush(key) : this.tasks.get(taskId);
    if (!task) return { total: 0, entries: [] };
    const matches = mapIndex === undefined ? this.valuesOf(task, key) : entriesAt(task, key, mapIndex);
    const entries: XComPage['entries'] = [];
    let bytes = 0;
    for (let at = offset; at < matches.length && entries.length < limit; at++) {
      bytes += sizeOf(matches[at]!.value);
      if (bytes > maxBytes && entries.length > 0) break;
      entries.push(matches[at]!);
    }
    return { instances: task.instances, total: matches.length, entries };
  }

  private valuesOf(task: TaskXComs, key: string): XComPage['entries'] {
    const list = task.lists.get(key) ?? task.pushes.flatMap((_, index) => entriesAt(task, key, index));
    task.lists.set(key, list);
    return list;
  }

  private lastToPush(key: string): TaskXComs | undefined {
    let newest: { task: TaskXComs; pushedAt: number } | undefined;
    for (const task of this.tasks.values()) {
      for (const pushes of task.pushes) {
        if (pushes && pushes.pushedAt >= (newest?.pushedAt ?? 0) && find(pushes, key)) {
          newest = { task, pushedAt: pushes.pushedAt };
        }
      }
    }
    return newest?.task;
  }
}

function find(pushes: Pushes | undefined, key: string): XCom | undefined {
  return key === '' ? pushes?.xcoms.at(-1) : pushes?.xcoms.find((xcom) => xcom.key === key);
}

/** A task that is not mapped answers to index -1, as in Airflow. */
function entriesAt(task: TaskXComs, key: string, mapIndex: number): XComPage['entries'] {
  const mapped = task.instances !== undefined;
  const xcom = find(task.pushes[mapped ? mapIndex : Math.max(mapIndex, 0)], key);
  if (!xcom) return [];
  return [mapped ? { mapIndex, value: xcom.value } : { value: xcom.value }];
}

export function xcomTableOf({ spec, tasks }: RunSnapshot): XComTable {
  const table = new XComTable();
  for (const [position, { expanded, instances }] of tasks.entries()) {
    const { id: taskId, expand } = spec.tasks[position]!;
    if (expanded || expand) table.apply({ taskId, instances: expanded ? instances.length : 0 });
    for (const [index, record] of instances.entries()) table.applyRecord(taskId, expanded && index, record);
  }
  return table;
}
