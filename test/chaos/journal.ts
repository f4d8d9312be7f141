import { readFileSync } from 'node:fs';

/** One line that a task or a callback appended. */
export interface Entry {
  event: string;
  dagId: string;
  runId: string;
  taskId?: string;
  mapIndex?: number;
  tryNumber?: number;
  detail?: any;
  pid: number;
  worker: number;
  at: number;
}

/** One execution of a task's code, from its first line to its last. */
export interface Span extends Entry {
  lastAt: number;
  ended: boolean;
}

export function instanceOf({ dagId, runId, taskId, mapIndex }: Partial<Entry>) {
  return `${dagId}/${runId}/${taskId}[${mapIndex}]`;
}

/** What tasks really did, as they wrote it down themselves. */
export class Journal {
  private readonly all: Entry[] = [];
  private readonly allSpans: Span[] = [];
  private readonly open = new Map<string, Span>();
  private offset = 0;

  constructor(private readonly path: string) {}

  entries(like: Partial<Entry> = {}) {
    this.catchUp();
    return this.all.filter((entry) => matches(entry, like));
  }

  spans(like: Partial<Span> = {}) {
    this.catchUp();
    return this.allSpans.filter((span) => matches(span, like));
  }

  private catchUp() {
    const fresh = readFileSync(this.path).subarray(this.offset);
    const whole = fresh.subarray(0, fresh.lastIndexOf('\n') + 1);
    this.offset += whole.length;
    for (const line of whole.toString().split('\n').slice(0, -1)) {
      const entry: Entry = JSON.parse(line);
      const key = `${instanceOf(entry)}#${entry.tryNumber}@${entry.pid}`;
      this.all.push(entry);
      if (entry.event === 'start') {
        this.open.set(key, { ...entry, lastAt: entry.at, ended: false });
        this.allSpans.push(this.open.get(key)!);
      } else if (entry.event === 'beat' || entry.event === 'end') {
        Object.assign(this.open.get(key)!, { lastAt: entry.at, ended: entry.event === 'end' });
      }
    }
  }
}

function matches(entry: object, like: object) {
  return Object.entries(like).every(([key, value]) => entry[key] === value);
}

/** The most that were under way at any one moment. */
export function mostAtOnce(spans: { at: number; lastAt: number }[]) {
  const steps = spans.flatMap(({ at, lastAt }) => [[at, 1] as const, [Math.max(lastAt, at + 0.5), -1] as const]);
  let level = 0;
  return steps
    .toSorted((a, b) => a[0] - b[0] || a[1] - b[1])
    .reduce((most, [, by]) => Math.max(most, (level += by)), 0);
}
