import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import {
  ANSWER_SIGNAL,
  type Answer,
  MESSAGE_SIGNAL,
  RECORDED_SIGNAL,
  type SchedulerInput,
  type SchedulerMessage,
} from '../../spec/scheduler-messages.js';
import { scheduling } from './activities.js';

/** Short, because readers and recovery take the state from history. */
const HISTORY_EVENTS = 400;
const HISTORY_BYTES = 1_000_000;
const MESSAGES_PER_PLAN = 500;

/**
 * One DAG's scheduler. Every decision is made in `plan`, so that neither new zone data nor a new release changes a
 * replay. Runs start only once the plan that chose them is in history: a crash cannot make it choose others.
 */
export async function scheduler(input: SchedulerInput): Promise<void> {
  let { state } = input;
  const inbox = [...input.inbox];
  const alarm = new Alarm();
  const recorded = new Set<string>();
  setHandler(defineSignal<[SchedulerMessage]>(MESSAGE_SIGNAL), (message) => void inbox.push(message));
  setHandler(defineSignal<[string]>(RECORDED_SIGNAL), (token) => void recorded.add(token));

  let consumed = 0;
  let archiveAs: number | undefined = workflowInfo().runStartTime.getTime();
  for (;;) {
    let check = false;
    if (state.launches.length > 0) {
      ({ check } = await scheduling['dagtide:launch']({ dagId: state.dagId, launches: state.launches }));
      state = { ...state, launches: [] };
    }
    let token: string | undefined;
    if (inbox.length > 0 || alarm.rang || check || archiveAs !== undefined) {
      const batch = inbox.splice(0, MESSAGES_PER_PLAN);
      consumed += batch.length;
      const plan = await scheduling['dagtide:plan']({
        state,
        inbox: batch,
        now: Date.now(),
        consumed,
        archiveAs,
        check,
      });
      ({ state, token } = plan);
      archiveAs = undefined;
      if (plan.idle && inbox.length === 0) return;
      alarm.set(plan.wakeAt);
      await Promise.all(plan.answers.map(answer));
    }
    await condition(() => (token === undefined ? inbox.length > 0 || alarm.rang : recorded.has(token)));

    const { historyLength, historySize } = workflowInfo();
    if (historyLength > HISTORY_EVENTS || historySize > HISTORY_BYTES) {
      // A backlog is worked off first, so that what is carried over always fits a payload.
      if (inbox.length <= MESSAGES_PER_PLAN) await continueAsNew<typeof scheduler>({ state, inbox });
    }
  }
}

async function answer(message: Answer): Promise<void> {
  // A run that has gone is found by the next check.
  await getExternalWorkflowHandle(message.workflowId)
    .signal(ANSWER_SIGNAL, message)
    .catch(() => undefined);
}

/** Keeps a timer that is early enough, since a busy scheduler would otherwise replace it at every step. */
class Alarm {
  rang = false;
  private timer?: { at: number; scope: CancellationScope };

  set(at: number | undefined): void {
    this.rang = at !== undefined && at <= Date.now();
    if (at === undefined || this.rang || (this.timer && this.timer.at <= at)) return;
    this.timer?.scope.cancel();
    const scope = new CancellationScope();
    this.timer = { at, scope };
    scope
      .run(() => sleep(at - Date.now()))
      .then(
        () => {
          this.timer = undefined;
          this.rang = true;
        },
        () => undefined,
      );
  }
}
