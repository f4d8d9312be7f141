/** JSON text, which the workflow never opens, or the store key of text too large to carry. */
export type StoredValue = string | { ref: string; bytes: number };

export interface XCom {
  key: string;
  value: StoredValue;
  /** How many instances mapping over it gives. Absent when it is no list. */
  length?: number;
}

export interface XComQuery {
  /** Left out: whichever task pushed `key` last. */
  taskId?: string;
  key: string;
  /** One instance of a mapped task. */
  mapIndex?: number;
  /** A slice of a mapped task's values, counted without the instances that pushed none. */
  offset?: number;
  limit?: number;
}

export interface XComPage {
  /** The task's instance count, only when it is mapped or in a mapped group. */
  instances?: number;
  /** Values that match, before `offset` and `limit`. */
  total: number;
  /** In map order. `mapIndex` is absent for a task that is not mapped. */
  entries: { mapIndex?: number; value: StoredValue }[];
}

export function sameQuery(a: XComQuery, b: XComQuery): boolean {
  return (
    a.taskId === b.taskId &&
    a.key === b.key &&
    a.mapIndex === b.mapIndex &&
    a.offset === b.offset &&
    a.limit === b.limit
  );
}

/** Airflow's connection fields. `extra` is JSON text. */
export interface Connection {
  connId: string;
  connType?: string;
  host?: string;
  port?: number;
  schema?: string;
  login?: string;
  password?: string;
  extra?: string;
  description?: string;
}
