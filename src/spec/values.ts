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
  /** Empty: whichever key the task pushed last. */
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

/** An upper bound for the bytes that a value adds to a payload, where escapes and UTF-8 may triple a character. */
export function sizeOf(value: StoredValue): number {
  return 40 + (typeof value === 'string' ? value.length * 3 : value.ref.length * 2);
}

/** Whether text takes at most `maxBytes` as UTF-8. The workflow sandbox has no Buffer to ask. */
export function fitsIn(text: string, maxBytes: number): boolean {
  if (text.length * 3 <= maxBytes) return true;
  return text.length <= maxBytes && new TextEncoder().encode(text).length <= maxBytes;
}
