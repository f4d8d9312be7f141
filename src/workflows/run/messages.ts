import {
  ApplicationFailure,
  CancellationScope,
  defineQuery,
  defineSignal,
  defineUpdate,
  log,
  setHandler,
} from '@temporalio/workflow';
import { abridge, reportOf } from '../../engine/report.js';
import type { Intervention } from '../../engine/run-changes.js';
import { snapshotPage } from '../../engine/snapshot-pages.js';
import { messageOf } from '../../spec/errors.js';
import { PAYLOAD_BYTES } from '../../spec/limits.js';
import { type RunCommands, type RunQueries, TRY_NOTICE, type TryNotice, WAKE } from '../../spec/run-messages.js';
import type { Dispatcher } from './dispatcher.js';
import { EVENTS } from './history-meter.js';
import type { Interventions } from './interventions.js';
import type { LiveRun } from './live-run.js';

/** Set before the run has its graph, so that an early query gets null and not an error. */
export function answerQueries(current: () => LiveRun | undefined): void {
  function answer<Name extends keyof RunQueries>(
    name: Name,
    read: (run: LiveRun, argument: RunQueries[Name][0]) => RunQueries[Name][1],
  ): void {
    setHandler(defineQuery<RunQueries[Name][1], [RunQueries[Name][0]]>(name), (argument) => {
      const run = current();
      return run ? read(run, argument) : null;
    });
  }
  answer('report', ({ snapshot }) => abridge(reportOf(snapshot), PAYLOAD_BYTES));
  answer('snapshot', ({ snapshot }, from) => snapshotPage(snapshot, from ?? undefined));
  answer('xcoms', ({ plan }, query) => plan.xcoms.page(query, PAYLOAD_BYTES));
}

export function takeCommands(run: LiveRun, dispatcher: Dispatcher, interventions: Interventions): void {
  /** People's input may be anything, and a signal has nobody to tell, so a bad one is logged and changes nothing. */
  function command<Name extends keyof RunCommands>(
    name: Name,
    check: (input: RunCommands[Name]) => void,
    act: (input: RunCommands[Name]) => void | Promise<void>,
  ): void {
    const handle = async (input: RunCommands[Name]): Promise<void> => {
      run.meter.received(EVENTS.message, JSON.stringify(input ?? null).length);
      check(input);
      await CancellationScope.nonCancellable(async () => act(input));
    };
    setHandler(defineUpdate<void, [RunCommands[Name]]>(name), handle, { validator: check });
    setHandler(defineSignal<[RunCommands[Name]]>(name), (input) =>
      handle(input).catch((error: unknown) => log.warn(`The signal "${name}" was refused: ${messageOf(error)}`)),
    );
  }

  for (const kind of ['clear', 'mark', 'cancel'] as const) {
    const changeOf = (input: unknown): Intervention => checkedChange(kind, input);
    command(
      kind,
      (input) => interventions.check(changeOf(input)),
      (input) => interventions.apply(changeOf(input)),
    );
  }
  for (const name of ['approve', 'reject'] as const) {
    command(
      name,
      (answer) => void interventions.awaitingApproval(answer),
      (answer) => interventions.answer(answer, name === 'approve'),
    );
  }

  setHandler(defineSignal<[TryNotice]>(TRY_NOTICE), (notice) => {
    run.meter.received(EVENTS.message, JSON.stringify(notice).length);
    dispatcher.notice(notice);
    run.onChange();
  });
  setHandler(defineSignal(WAKE), () => {
    run.meter.received(EVENTS.message);
    run.pastGate.wake();
    run.onChange();
  });
}

export function checkedChange(kind: 'clear' | 'mark' | 'cancel', input: unknown): Intervention {
  if (kind === 'cancel') return { kind };
  const { instances, state } = (input ?? {}) as Partial<RunCommands['mark']>;
  if (Array.isArray(instances)) {
    if (kind === 'clear') return { kind, instances };
    if (state === 'success' || state === 'failed' || state === 'skipped') return { kind, instances, state };
  }
  const more = kind === 'mark' ? ', "state": "success" or "failed" or "skipped"' : '';
  throw ApplicationFailure.nonRetryable(`"${kind}" takes { "instances": [{ "taskId": "…" }]${more} }.`, 'invalid');
}
