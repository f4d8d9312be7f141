import type { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { HEARTBEAT_TIMEOUT_MS } from '../src/spec/activity-messages.js';
import { leaseRunners } from './runners/guard.js';

const TICK_MS = 2000;
/** Short of the heartbeat timeout by a tick, the heartbeat's throttle and the guard's grace, with a second to spare. */
const LEASE_MS = HEARTBEAT_TIMEOUT_MS - 6000;
const STALL_MS = 3 * TICK_MS;

/**
 * A worker's right to go on running its tasks. It heartbeats for them all, and renews the guard's lease only while
 * the cluster answers, so a frozen or cut-off worker's tasks are dead before Temporal lets a retry begin.
 */
export class Lease {
  private readonly held = new Set<Context>();
  private readonly ticker = setInterval(() => this.tick(), TICK_MS).unref();
  private tickedAt = Date.now();
  private doubtfulUntil = 0;
  private isLeased = false;

  constructor(private readonly temporal: Client) {}

  /** Runs an activity's work. Rejects first if Temporal may have given up on it while this process was stalled. */
  async hold<Result>(context: Context, work: () => Promise<Result>): Promise<Result> {
    if (context.info.isLocal) return work();
    this.held.add(context);
    try {
      if (!this.isLeased) this.renew(LEASE_MS);
      const now = Date.now();
      if (now - this.tickedAt > STALL_MS || now < this.doubtfulUntil) {
        await this.temporal.activity.heartbeat(context.info.taskToken);
        this.renew(LEASE_MS);
      }
      return await work();
    } finally {
      this.held.delete(context);
    }
  }

  close(): void {
    clearInterval(this.ticker);
    if (this.isLeased) this.renew(null);
  }

  private tick(): void {
    const now = Date.now();
    if (now - this.tickedAt > STALL_MS) this.doubtfulUntil = now + HEARTBEAT_TIMEOUT_MS;
    this.tickedAt = now;
    if (this.held.size === 0) return this.isLeased ? this.renew(null) : undefined;
    for (const context of this.held) context.heartbeat();
    const { connection, workflowService } = this.temporal;
    connection
      .withDeadline(now + STALL_MS, () => workflowService.getSystemInfo({}))
      .then(() => this.isLeased && this.renew(now + LEASE_MS - Date.now()))
      // No renewal is the whole answer to a cluster that cannot be reached.
      .catch(() => {});
  }

  private renew(leaseMs: number | null): void {
    this.isLeased = leaseMs !== null;
    leaseRunners(leaseMs);
  }
}
