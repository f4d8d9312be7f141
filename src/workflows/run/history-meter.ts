import { nextWorkflowTask } from './own-activities.js';

const MB = 1024 * 1024;
/** A long history makes every replay slow, so a run sheds it well before it must. */
const CROWDED = { events: 12_000, bytes: 8 * MB };
/** Temporal terminates a run at 51,200 events or 50 MB. The state that it began with, and what is pending, must fit too. */
const FULL = { events: 42_000, bytes: 18 * MB };
const BYTES_PER_WORKFLOW_TASK = MB;
const BYTES_PER_EVENT = 120;

/**
 * The most events that each step adds, its workflow task included. A local activity adds one, but takes as long to
 * replay as an activity, and a replay must fit the ten seconds of one workflow task.
 */
export const EVENTS = { activity: 6, localActivity: 6, child: 9, timer: 5, message: 5 } as const;

/**
 * Estimates a run's history from above. Temporal's own figures are no guide beside local activities,
 * because replay merges the workflow tasks that they span.
 */
export class HistoryMeter {
  private events = 0;
  private bytes = 0;
  private unsentBytes = 0;

  constructor(private readonly onRoom: () => void) {}

  get isCrowded(): boolean {
    return this.events > CROWDED.events || this.bytes > CROWDED.bytes;
  }

  get isFull(): boolean {
    return this.events > FULL.events || this.bytes > FULL.bytes;
  }

  /** False while the current workflow task may be near its size limit. */
  get hasRoom(): boolean {
    return this.unsentBytes <= BYTES_PER_WORKFLOW_TASK;
  }

  /** For what others write to history. */
  received(events: number, bytes = 0): void {
    this.events += events;
    this.bytes += bytes + events * BYTES_PER_EVENT;
  }

  /** For the run's own commands. */
  sent(events: number, bytes = 0): void {
    this.received(events, bytes);
    if (!this.hasRoom) return;
    this.unsentBytes += bytes + events * BYTES_PER_EVENT;
    if (!this.hasRoom) void this.makeRoom();
  }

  private async makeRoom(): Promise<void> {
    await nextWorkflowTask();
    this.received(EVENTS.timer);
    this.unsentBytes = 0;
    this.onRoom();
  }
}
