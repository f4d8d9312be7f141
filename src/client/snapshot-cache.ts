import { LRUCache } from 'lru-cache';
import type { RunSnapshot } from '../spec/run.js';
import { locateRun } from './locate-run.js';
import type { Project } from './project.js';
import { snapshotOf } from './read-run.js';
import { type RunSummary, summaryOf } from './runs.js';

const INSTANCES_KEPT = 300_000;
/** Inline tasks move on without adding to the history. */
const OPEN_RUN_MS = 2000;

export interface ViewedRun {
  summary: RunSummary;
  /** Shared between callers, who must not change it. */
  snapshot: RunSnapshot;
}

/** For those who keep looking at runs: a worker is asked again only when the run has moved on. */
export class SnapshotCache {
  private readonly kept = new LRUCache<string, RunSnapshot>({
    max: 100,
    maxSize: INSTANCES_KEPT,
    sizeCalculation: ({ tasks }) => tasks.reduce((count, { instances }) => count + instances.length, 1),
  });
  private readonly loading = new Map<string, Promise<RunSnapshot>>();

  constructor(private readonly project: Project) {}

  async read(dagId: string, runId: string): Promise<ViewedRun> {
    const execution = await locateRun(this.project, dagId, runId);
    const started = execution.raw.pendingActivities?.filter(({ lastStartedTime }) => lastStartedTime).length;
    const key = `${execution.runId} ${execution.historyLength} ${started}`;
    const summary = summaryOf(execution);
    const kept = this.kept.get(key);
    if (kept) return { summary, snapshot: kept };
    if (!this.loading.has(key)) {
      this.loading.set(
        key,
        snapshotOf(this.project, execution).finally(() => this.loading.delete(key)),
      );
    }
    const snapshot = await this.loading.get(key)!;
    this.kept.set(key, snapshot, { ttl: execution.closeTime ? 0 : OPEN_RUN_MS });
    return { summary, snapshot };
  }
}
