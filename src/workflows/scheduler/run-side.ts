import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { RunInfo } from '../../spec/run.js';
import type { AssetEvent } from '../../spec/schedule-spec.js';
import { type Admission, ANSWER_SIGNAL, type Answer, type SchedulerMessage } from '../../spec/scheduler-messages.js';
import type { RunState } from '../../spec/states.js';
import { scheduling } from './activities.js';

const FIRST_REPEAT_MS = 60_000;
const LONGEST_REPEAT_MS = 3_600_000;

export interface AdmissionOptions {
  claimsDate: boolean;
  rerun: boolean;
  maxActiveRuns?: number;
}

/** Waits for a place among the DAG's active runs. Fails if the run claims a logical date that another one has. */
export async function admitRun(run: RunInfo, { claimsDate, rerun, maxActiveRuns }: AdmissionOptions): Promise<void> {
  const claimant = claimsDate && !rerun ? run.storeId : undefined;
  await askForPlace(run, { claimant, limited: rerun || undefined, maxActiveRuns });
}

/** While blocked on an earlier run, a run lends its place to earlier dates. Unblocking waits to get it back. */
export async function announceBlocked(run: RunInfo, blocked: boolean): Promise<void> {
  if (!run.tracked) return;
  if (blocked) await tell(run, { kind: 'blocked', workflowId: workflowInfo().workflowId });
  else await askForPlace(run, {});
}

export async function announceClosed(run: RunInfo, state: RunState): Promise<void> {
  const message = { kind: 'closed', workflowId: workflowInfo().workflowId, failed: state !== 'success' } as const;
  await CancellationScope.nonCancellable(() => tell(run, message));
}

/** Resolves once the events are stored and every DAG that waits for them has been told. */
export async function publishAssets(events: AssetEvent[]): Promise<void> {
  if (events.length > 0) await CancellationScope.nonCancellable(() => scheduling['dagtide:publishAssets'](events));
}

/** By ticket. Each workflow has its own copy of this module's state. */
const answers = new Map<string, Answer>();

async function askForPlace(
  run: RunInfo,
  terms: Pick<Admission, 'claimant' | 'limited' | 'maxActiveRuns'>,
): Promise<void> {
  setHandler(defineSignal<[Answer]>(ANSWER_SIGNAL), (answer) => void answers.set(answer.ticket, answer));
  const ticket = uuid4().slice(0, 8);
  const { workflowId } = workflowInfo();
  // Asking again revives a scheduler that was terminated, and rejoins a queue that was full.
  for (let patience = FIRST_REPEAT_MS; !answers.has(ticket); patience = Math.min(patience * 2, LONGEST_REPEAT_MS)) {
    await tell(run, { kind: 'admit', workflowId, date: Date.parse(run.logicalDate), ticket, ...terms });
    await condition(() => answers.has(ticket), patience);
  }
  const refusal = answers.get(ticket)?.refusal;
  answers.delete(ticket);
  if (refusal !== undefined) throw ApplicationFailure.nonRetryable(refusal, 'conflict');
}

async function tell({ dagId }: RunInfo, message: SchedulerMessage): Promise<void> {
  await scheduling['dagtide:tellScheduler']({ dagId, message });
}
