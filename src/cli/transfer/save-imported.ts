import pLimit from 'p-limit';
import { DagtideError } from '../../spec/errors.js';
import type { Records } from '../../store/records.js';
import type { Store } from '../../store/store.js';

export type OnExisting = 'overwrite' | 'fail' | 'skip';

/** Checks every entry before it saves any, so that a mistake in a file changes nothing. Gives the ids. */
export async function saveImported<Entry>(
  store: Store,
  records: Records<Entry>,
  entries: Entry[],
  onExisting: OnExisting,
): Promise<{ imported: string[]; skipped: string[] }> {
  for (const entry of entries) records.check(entry);
  const existing = new Set(onExisting === 'overwrite' ? [] : (await records.list(store)).map(records.idOf));
  const skipped = entries.map(records.idOf).filter((id) => existing.has(id));
  if (onExisting === 'fail' && skipped.length > 0) {
    throw new DagtideError('conflict', `Nothing was imported, because these exist already: ${skipped.join(', ')}.`);
  }
  const fresh = entries.filter((entry) => !existing.has(records.idOf(entry)));
  const limit = pLimit(16);
  await Promise.all(fresh.map((entry) => limit(() => records.set(store, entry))));
  return { imported: fresh.map(records.idOf), skipped };
}
