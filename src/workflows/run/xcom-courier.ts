import type { Graph } from '../../engine/graph.js';
import type { XComTable } from '../../engine/xcom-table.js';
import type { XComUpdate } from '../../spec/activity-messages.js';

const CARRIED_BYTES = 32 * 1024;

/** A query waits behind a run's inline tasks, so where there are any, XComs go to tasks instead of being asked for. */
export class XComCourier {
  private readonly hasInlineTasks: boolean;
  private table?: XComTable;
  private sent = 0;
  /** Counts on across tables, so that a worker never takes an old copy for a current one. */
  private version = 0;

  constructor(graph: Graph) {
    this.hasInlineTasks = graph.nodes.some(({ spec }) => spec.inline);
  }

  /** What the worker's copy lacks. A local activity's argument is not recorded, so this costs no history. */
  forInline(table: XComTable, everything: boolean): XComUpdate {
    const afresh = everything || table !== this.table;
    const changes = table.changes.slice(afresh ? 0 : this.sent);
    const since = afresh ? 0 : this.version;
    this.table = table;
    this.sent = table.changes.length;
    if (afresh || changes.length > 0) this.version++;
    return { since, upTo: this.version, changes };
  }

  forActivity({ bytes, changes }: XComTable): XComUpdate | undefined {
    const isSmall = bytes + changes.length * 100 <= CARRIED_BYTES;
    return this.hasInlineTasks && isSmall ? { since: 0, upTo: 1, changes } : undefined;
  }
}
