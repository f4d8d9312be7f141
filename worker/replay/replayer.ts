import { type ReplayResult, Worker } from '@temporalio/worker';
import { type History, type HistoryEvent, nameOf } from '../../src/client/history/history.js';
import type { InstanceReport } from '../../src/spec/report.js';
import type { Progress } from '../../src/spec/run-messages.js';
import { builtFile } from '../../src/settings/package-files.js';
import { installRuntime } from '../runtime.js';
import { closedRunOf } from './recorded-run.js';

/** The first place where the installed workflows and a history part ways. */
export interface Difference {
  eventId: number;
  /** As Temporal's tools show it: `ActivityTaskScheduled`. */
  eventType: string;
  reason: string;
}

type TaskProgress = Extract<Progress, { taskId: string }>;

/** Start, and a workflow task scheduled and started: no code has decided anything yet. */
const EVENTS_BEFORE_ANY_DECISION = 3;

/** Runs the installed workflows against histories, one at a time. It needs no server, and runs no activity. */
export class Replayer {
  private results?: AsyncIterableIterator<ReplayResult>;
  private upNext!: { workflowId: string; history: History };
  private readonly shown = new Map<string, TaskProgress>();

  async firstDifference(history: History): Promise<Difference | undefined> {
    const { events } = history;
    const gap = events.findIndex((event, at) => Number(event.eventId) !== at + 1);
    if (gap !== -1) return differenceAt(events[gap]!, `The history is damaged: event ${gap + 1} belongs here.`);

    let error = await this.replay(history, events.length);
    if (!error) return this.differenceInStates(history);
    // Temporal says what differs but not where, so this looks for the shortest beginning that fails.
    let [passes, fails] = [EVENTS_BEFORE_ANY_DECISION, events.length];
    while (fails - passes > 1) {
      const length = (passes + fails) >> 1;
      const earlier = await this.replay(history, length);
      if (earlier) [fails, error] = [length, earlier];
      else passes = length;
    }
    return differenceAt(events[fails - 1]!, reasonOf(error));
  }

  async close(): Promise<void> {
    await this.results?.return?.();
  }

  private async replay(history: History, length: number): Promise<Error | undefined> {
    this.shown.clear();
    if (length <= EVENTS_BEFORE_ANY_DECISION) return undefined;
    this.upNext = { workflowId: nameOf(history).workflowId, history: { events: history.events.slice(0, length) } };
    this.results ??= this.start();
    return ((await this.results.next()).value as ReplayResult).error;
  }

  private start(): AsyncIterableIterator<ReplayResult> {
    installRuntime();
    const fn = (_info: unknown, progress: Progress): void => {
      if (progress.taskId !== undefined) this.shown.set(`${progress.mapIndex}/${progress.taskId}`, progress);
    };
    const options = {
      workflowBundle: { codePath: builtFile('workflow-bundle.js') },
      sinks: { dagtide: { progress: { fn, callDuringReplay: true } } },
    };
    return Worker.runReplayHistories(options, this.requested());
  }

  private *requested(): Generator<Replayer['upNext']> {
    for (;;) yield this.upNext;
  }

  /** Temporal compares commands but not their data, so it would pass a run whose tasks now end otherwise. */
  private differenceInStates(history: History): Difference | undefined {
    const tasks = closedRunOf(history)?.tasks ?? {};
    const inWords = ({ state, tries }: InstanceReport): string => `${state} after try ${tries}`;
    for (const now of this.shown.values()) {
      const task = Object.hasOwn(tasks, now.taskId) ? tasks[now.taskId]! : undefined;
      const then = now.mapIndex === undefined ? !task?.instances && task : task?.instances?.[now.mapIndex];
      if (!then || inWords(then) === inWords(now)) continue;
      const index = now.mapIndex === undefined ? '' : `[${now.mapIndex}]`;
      const reason = `Task "${now.taskId}"${index} is recorded as ${inWords(then)}, and replays as ${inWords(now)}.`;
      return differenceAt(history.events.at(-1)!, reason);
    }
    return undefined;
  }
}

function differenceAt(event: HistoryEvent, reason: string): Difference {
  const kind = Object.keys(event).find((key) => key.endsWith('EventAttributes')) ?? 'unknown';
  const eventType = kind[0]!.toUpperCase() + kind.slice(1).replace('EventAttributes', '');
  return { eventId: Number(event.eventId), eventType, reason };
}

/** The SDK's core wraps the one useful sentence in a dump of its own structures. */
function reasonOf({ message }: Error): string {
  const reason = /message: "((?:[^"\\]|\\.)*)"/.exec(message)?.[1]?.replace(/\\(["'\\])/g, '$1') ?? message;
  return reason.replace(/^.*Nondeterminism error: /s, '').slice(0, 1000);
}
