import type { AssetEvent } from './schedule-spec.js';
import type { BackfillRequest, Definition, Launch, SchedulerState } from './scheduler-state.js';

export const SCHEDULER_WORKFLOW = 'dagtide:scheduler';
export const TICK_WORKFLOW = 'dagtide:tick';
export const ASSETS_WORKFLOW = 'dagtide:assets';

/** Carries a `SchedulerMessage` to a scheduler. */
export const MESSAGE_SIGNAL = 'dagtide:message';
/** A plan sends this to its own scheduler, where it can only arrive once that plan is in history. */
export const RECORDED_SIGNAL = 'dagtide:recorded';
/** Carries an `Answer` to a run. */
export const ANSWER_SIGNAL = 'dagtide:answer';

export function schedulerWorkflowId(taskQueue: string, dagId: string): string {
  return `${SCHEDULER_WORKFLOW}:${taskQueue}:${dagId}`;
}

/** Times are epoch milliseconds. Any message may arrive twice. */
export type SchedulerMessage =
  | { kind: 'define'; definition?: Definition; holdSince?: number; pausedAt?: number }
  /** Something outside has changed, such as the asset inbox. */
  | { kind: 'wake' }
  | { kind: 'paused'; at: number }
  /** `ownTicks` are the times of the catch-up request that follows. */
  | { kind: 'unpaused'; at: number; ownTicks: number[] }
  | { kind: 'tick'; at: number; startedAt: number; paused: boolean }
  /** Ends a hold. Without `after`, catch-up begins at the start date. */
  | { kind: 'resume'; after?: number }
  | Admission
  | { kind: 'blocked'; workflowId: string }
  | { kind: 'closed'; workflowId: string; failed: boolean }
  | { kind: 'release'; date: number }
  | { kind: 'backfill'; request: BackfillRequest }
  | { kind: 'cancelBackfill'; id: string };

export interface Admission {
  kind: 'admit';
  workflowId: string;
  date: number;
  /** Comes back with the answer. */
  ticket: string;
  /** The run's `storeId`, when it claims its date. */
  claimant?: string;
  /** It waits for a place even if the DAG sets no limit. */
  limited?: true;
  maxActiveRuns?: number;
}

export interface Answer {
  workflowId: string;
  ticket: string;
  refusal?: string;
}

export interface SchedulerInput {
  state: SchedulerState;
  inbox: SchedulerMessage[];
}

export interface PlanInput extends SchedulerInput {
  now: number;
  /** How many messages this execution has taken, these included. Recovery reads it back from the result. */
  consumed: number;
  /** For an execution's first plan, its start time: the ledger is then known to be in history, and may be archived. */
  archiveAs?: number;
  /** Some run may have closed unheard. */
  check?: boolean;
}

export interface Plan {
  state: SchedulerState;
  consumed: number;
  answers: Answer[];
  /** When to plan again if no message comes. */
  wakeAt?: number;
  /** With launches: the `RECORDED_SIGNAL` to wait for. */
  token?: string;
  /** The state is saved in the store, and the scheduler may close. */
  idle?: true;
}

export interface TickInput {
  dagId: string;
  /** The Schedule's nominal time. */
  at: number;
  startedAt: number;
}

/** What people send to the assets workflow. With an `id`, sending it again has no effect. */
export interface AssetEmission {
  asset: string;
  id?: string;
  extra?: unknown;
}

/** Local activities, since tasks can hold all of a worker's ordinary slots for hours. */
export type SchedulingActivities = {
  'dagtide:plan'(input: PlanInput): Promise<Plan>;
  /** `check` says that a run was there already. */
  'dagtide:launch'(input: { dagId: string; launches: Launch[] }): Promise<{ check: boolean }>;
  'dagtide:relayTick'(input: TickInput): Promise<void>;
  'dagtide:tellScheduler'(input: { dagId: string; message: SchedulerMessage }): Promise<void>;
  'dagtide:publishAssets'(events: AssetEvent[]): Promise<void>;
};
