import type { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { WORKER_LOST } from '../src/engine/tries.js';
import { HEARTBEAT_TIMEOUT_MS } from '../src/spec/activity-messages.js';
import { leaseRunners } from './runners/guard.js';
import type { RunCode } from './runners/runner.js';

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
  /** Activities that Temporal may have given to another worker. */
  private readonly lost = new WeakSet<Context>();
  private readonly ticker = setInterval(() => this.tick(), TICK_MS).unref();
  private tickedAt = Date.now();
  private doubtfulUntil = 0;
  /** When the guard will act, on the steady clock that its timer goes by. */
  private lapsesAt?: number;

  constructor(private readonly temporal: Client) {}

  /** Runs an activity's work. Rejects first if Temporal may have given up on it while this process was stalled. */
  async hold<Result>(context: Context, work: () => Promise<Result>): Promise<Result> {
    if (context.info.isLocal) return work();
    this.noteLapse();
    this.held.add(context);
    try {
      if (this.lapsesAt === undefined) this.renew(LEASE_MS);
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

  /** Once true, the guard has ended the activity's job, and it may start no other. */
  hasLost(context: Context): boolean {
    this.noteLapse();
    return this.lost.has(context);
  }

  /** The guard ends only what is running. This also stops a job that was still waiting for its runner. */
  guarding(context: Context, run: RunCode): RunCode {
    return async (job, host) => {
      const onStart = (slackMs?: number): void => {
        if (this.hasLost(context)) throw new Error(WORKER_LOST);
        host.onStart?.(slackMs);
      };
      try {
        return await run(job, { ...host, onStart });
      } catch (error) {
        throw this.hasLost(context) ? new Error(WORKER_LOST) : error;
      }
    };
  }

  close(): void {
    clearInterval(this.ticker);
    if (this.lapsesAt !== undefined) this.renew(null);
  }

  private tick(): void {
    const now = Date.now();
    if (now - this.tickedAt > STALL_MS) this.doubtfulUntil = now + HEARTBEAT_TIMEOUT_MS;
    this.tickedAt = now;
    this.noteLapse();
    if (this.held.size === 0) return this.lapsesAt === undefined ? undefined : this.renew(null);
    for (const context of this.held) context.heartbeat();
    const { connection, workflowService } = this.temporal;
    connection
      .withDeadline(now + STALL_MS, () => workflowService.getSystemInfo({}))
      .then(() => {
        // An answer that is read after a freeze must not shorten a newer lease.
        const leftMs = now + LEASE_MS - Date.now();
        if (performance.now() + leftMs > (this.lapsesAt ?? Infinity)) this.renew(leftMs);
      })
      // No renewal is the whole answer to a cluster that cannot be reached.
      .catch(() => {});
  }

  private noteLapse(): void {
    if (this.lapsesAt === undefined || performance.now() < this.lapsesAt) return;
    for (const context of this.held) this.lost.add(context);
    this.lapsesAt = undefined;
  }

  private renew(leaseMs: number | null): void {
    this.noteLapse();
    this.lapsesAt = leaseMs === null ? undefined : performance.now() + leaseMs;
    leaseRunners(leaseMs);
  }
}
