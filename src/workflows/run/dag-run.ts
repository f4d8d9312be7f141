import {
  allHandlersFinished,
  CancellationScope,
  condition,
  isCancellation,
  makeContinueAsNewFunc,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { packSnapshot, shortenErrors } from '../../engine/packed-snapshot.js';
import { abridge, reportOf } from '../../engine/report.js';
import { isHalted } from '../../engine/run-changes.js';
import { failedTaskIds, failureOf } from '../../engine/run-result.js';
import type { RunEvent } from '../../spec/dag-spec.js';
import { LIMITS } from '../../spec/limits.js';
import type { ClosedRun } from '../../spec/report.js';
import type { RunInput, RunSnapshot } from '../../spec/run.js';
import type { StoredValue } from '../../spec/values.js';
import { admitRun, announceClosed } from '../scheduler/run-side.js';
import { detachedScope } from './alarms.js';
import { Dispatcher } from './dispatcher.js';
import { Interventions } from './interventions.js';
import { LiveRun } from './live-run.js';
import { answerQueries, takeCommands, takeNotices } from './messages.js';
import { isOversize, openRun, refuse, resumeRun, runFailure } from './opening.js';
import { stow } from './own-activities.js';
import { runCallback } from './task-activity.js';

const REPORT_BYTES = 600 * 1024;

/** What a run must ask of its DAG's scheduler before its first task. */
type Admission = 'none' | 'place' | 'date' | 'rerun';

/** The one workflow behind every DAG: it interprets the graph that its first step records. */
export async function dagRun(unchecked: unknown): Promise<ClosedRun> {
  let life: RunLife | undefined;
  let isCancelled = false;
  answerQueries(() => life?.run);
  takeCommands(
    () => life?.interventions,
    () => (isCancelled = true),
  );
  const cancelRequested = CancellationScope.current().cancelRequested.catch(() => (isCancelled = true));
  // A cancelled run still has teardowns and callbacks to run, so it winds itself down.
  return CancellationScope.nonCancellable(async () => {
    const input = (unchecked ?? {}) as RunInput;
    const snapshot = await (input.resume ? resumeRun(input.resume) : openRun(unchecked, () => isCancelled));
    try {
      life = new RunLife(new LiveRun(snapshot));
    } catch (error) {
      refuse(error);
    }
    const { interventions } = life;
    const cancel = (): Promise<void> => CancellationScope.nonCancellable(() => interventions.apply({ kind: 'cancel' }));
    if (isCancelled) await cancel();
    else void cancelRequested.then(cancel);
    return life.live(admissionOf(input, snapshot));
  });
}

function admissionOf(input: RunInput, { run }: RunSnapshot): Admission {
  if (input.resume) return input.resume.continued ? 'none' : 'rerun';
  if (input.planned || !run.tracked) return 'none';
  return input.logicalDate ? 'date' : 'place';
}

class RunLife {
  readonly interventions: Interventions;
  private readonly dispatcher: Dispatcher;
  private readonly snapshot: RunSnapshot;
  private callbacksRunning = 0;

  constructor(readonly run: LiveRun) {
    this.snapshot = run.snapshot;
    this.dispatcher = new Dispatcher(run);
    this.interventions = new Interventions(run, this.dispatcher);
    takeNotices(run, this.dispatcher);
  }

  async live(firstAdmission: Admission): Promise<ClosedRun> {
    const { dispatcher, interventions } = this;
    this.watchDeadline();
    for (let admission = firstAdmission; ;) {
      await this.begin(admission);
      dispatcher.resume();
      await condition(() => this.isQuiet && (this.isOver || dispatcher.shouldContinueAsNew));
      dispatcher.pause();

      const { revision } = interventions;
      const closing = this.isOver;
      if (closing) await this.conclude();
      const stowed = await this.stowState();
      if (!closing && isOversize(stowed)) await interventions.apply({ kind: 'overflow' });
      if (!this.isQuiet || !allHandlersFinished()) await condition(() => this.isQuiet && allHandlersFinished());
      // A request that came in meanwhile is missing from what was stowed, and may have given the run more to do.
      if (revision === interventions.revision) {
        this.run.alarms.disarm();
        return closing ? this.close(stowed) : this.continueAsNew(stowed);
      }
      admission = closing ? 'rerun' : 'none';
    }
  }

  private get isQuiet(): boolean {
    const { dispatcher, interventions, run } = this;
    return dispatcher.isAtRest && interventions.isAtRest && run.meter.hasRoom && this.callbacksRunning === 0;
  }

  private get isOver(): boolean {
    return this.run.plan.isComplete || isHalted(this.snapshot);
  }

  private async begin(admission: Admission): Promise<void> {
    const { snapshot, run } = this;
    if (admission === 'rerun') {
      snapshot.state = 'queued';
      snapshot.end = snapshot.error = snapshot.lentPlace = undefined;
    }
    // A mark that leaves nothing to run needs no place.
    if (admission !== 'none' && !(admission === 'rerun' && this.isOver)) await this.awaitPlace(admission);
    if (snapshot.state === 'queued') {
      snapshot.state = 'running';
      snapshot.runningSince = Date.now();
      run.display.showRun();
    }
    if (admission === 'rerun' || workflowInfo().continuedFromExecutionRunId) run.display.writeMemo();
    this.watchTimeout();
  }

  private async awaitPlace(admission: Admission): Promise<void> {
    const { snapshot, run } = this;
    snapshot.run.tracked = true;
    if (admission === 'rerun') run.display.writeMemo();
    run.display.showRun();
    run.alarms.arm();
    const scope = detachedScope();
    const request = { claimsDate: admission === 'date', rerun: admission === 'rerun' };
    let waiting = true;
    void condition(() => !waiting || snapshot.stopped !== undefined).then(() => waiting && scope.cancel());
    try {
      await scope.run(() => admitRun(snapshot.run, { ...request, maxActiveRuns: snapshot.spec.maxActiveRuns }));
    } catch (error) {
      if (isCancellation(error)) return;
      // It never became a run of its date, and must not be listed as one.
      upsertMemo({ run: null });
      refuse(error);
    } finally {
      waiting = false;
    }
  }

  private watchTimeout(): void {
    const { snapshot } = this;
    const { runningSince, spec } = snapshot;
    if (spec.dagrunTimeoutMs === undefined || runningSince === undefined) return;
    this.run.alarms.set(runningSince + spec.dagrunTimeoutMs, () => {
      if (this.isOver || snapshot.state !== 'running' || snapshot.runningSince !== runningSince) return;
      void CancellationScope.nonCancellable(() => this.interventions.apply({ kind: 'timeout' }));
    });
  }

  private watchDeadline(): void {
    const { snapshot } = this;
    if (snapshot.spec.deadlineMs === undefined || snapshot.deadlineMissed || snapshot.end !== undefined) return;
    this.run.alarms.set(Date.parse(snapshot.run.runAfter) + snapshot.spec.deadlineMs, () => {
      if (this.isOver) return;
      snapshot.deadlineMissed = true;
      this.interventions.revision++;
      void CancellationScope.nonCancellable(() => this.callBack('deadline'));
    });
  }

  private async conclude(): Promise<void> {
    const { snapshot, run } = this;
    snapshot.error = failureOf(run.graph, snapshot);
    snapshot.state = snapshot.error === undefined ? 'success' : 'failed';
    snapshot.end = Date.now();
    run.display.showRun();
    await this.callBack(snapshot.state === 'success' ? 'success' : 'failure');
    if (snapshot.run.tracked) await announceClosed(snapshot.run, snapshot.state);
  }

  private async stowState(): Promise<StoredValue> {
    const { snapshot } = this;
    const stowed = await stow(snapshot.run, packSnapshot(snapshot));
    if (typeof stowed === 'string' || stowed.bytes < LIMITS.runStateBytes / 4) return stowed;
    shortenErrors(snapshot);
    return stow(snapshot.run, packSnapshot(snapshot));
  }

  private async callBack(event: RunEvent): Promise<void> {
    const { run, spec, error } = this.snapshot;
    if (!spec.callbacks?.includes(event)) return;
    this.callbacksRunning++;
    await runCallback({ run, event, error, failedTasks: failedTaskIds(this.snapshot).slice(0, 1000) });
    this.callbacksRunning--;
  }

  private close(snapshot: StoredValue): ClosedRun {
    const { run, error } = this.snapshot;
    this.run.display.writeMemo();
    const closed = { ...abridge(reportOf(this.snapshot), REPORT_BYTES), snapshot };
    if (error === undefined) return closed;
    throw runFailure(`DAG "${run.dagId}" failed. ${error}`, 'DagRunFailed', closed);
  }

  private continueAsNew(snapshot: StoredValue): Promise<never> {
    const next = makeContinueAsNewFunc<(input: RunInput) => Promise<ClosedRun>>({ memo: workflowInfo().memo });
    return next({ resume: { snapshot, continued: true } });
  }
}
