import type { DagSpec } from '../spec/dag-spec.js';
import type { Cursor, SnapshotPage } from '../spec/run-messages.js';
import type { PackedSnapshot, RunSnapshot } from '../spec/run.js';
import { packRecord, unpackSnapshot } from './packed-snapshot.js';

/** In characters. One more record, and UTF-8 at its widest, still fit a payload. */
const PAGE_SIZE = 300_000;

export function snapshotPage(snapshot: RunSnapshot, from: Cursor | undefined): SnapshotPage {
  const { tasks, spec, ...head } = snapshot;
  const page: SnapshotPage = { parts: [] };
  if (!from) page.head = { ...head, spec: snapshot.storedSpec ?? spec };
  let size = JSON.stringify(page).length;
  for (let task = from?.task ?? 0; task < tasks.length; task++) {
    const { expanded, instances } = tasks[task]!;
    const part: SnapshotPage['parts'][number] = { task, expanded, instances: [] };
    page.parts.push(part);
    for (let instance = task === from?.task ? from.instance : 0; instance < instances.length; instance++) {
      if (size > PAGE_SIZE) return { ...page, next: { task, instance } };
      const packed = packRecord(instances[instance]!, snapshot.start);
      part.instances.push(packed);
      size += JSON.stringify(packed).length + (instance === 0 ? 40 : 1);
    }
  }
  return page;
}

export function joinPages(pages: SnapshotPage[], spec: DagSpec): RunSnapshot {
  const tasks = spec.tasks.map((): PackedSnapshot['tasks'][number] => ({ instances: [] }));
  for (const { task, expanded, instances } of pages.flatMap(({ parts }) => parts)) {
    tasks[task] = { expanded, instances: tasks[task]!.instances.concat(instances) };
  }
  return unpackSnapshot({ ...pages[0]!.head!, spec, tasks });
}
