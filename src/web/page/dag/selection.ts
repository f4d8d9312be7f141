import { here, queryNumber, queryValue } from '../data/location.js';

/** What the address has chosen within a DAG. `taskId` may name a group. */
export interface Selection {
  runId?: string;
  taskId?: string;
  mapIndex?: number;
}

export function currentSelection(): Selection {
  return { runId: queryValue('run'), taskId: queryValue('task'), mapIndex: queryNumber('map') };
}

/** Keeps the panel's tab from one task to the next, and drops what belonged to the last one alone. */
export function selectionHref({ runId, taskId, mapIndex }: Selection, tab = taskId && queryValue('tab')): string {
  return here({ run: runId, task: taskId, map: mapIndex, tab, try: '', page: '', only: '' });
}
