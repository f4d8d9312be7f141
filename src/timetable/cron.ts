import type { Zone } from 'luxon';
import { type CronFields, parseCron } from './cron-fields.js';
import { searchCron } from './cron-search.js';
import type { Times } from './times.js';
import { instantOf, wallClock, zoneOf } from './zone.js';

/** A cron expression's times in one zone, in epoch milliseconds. They are infinite where the expression has run out. */
export class Cron implements Times {
  private readonly fields: CronFields;
  private readonly zone: Zone;

  constructor(expression: string, timezone: string) {
    this.fields = parseCron(expression);
    this.zone = zoneOf(timezone);
  }

  after(instant: number): number {
    return this.step(instant, 1);
  }

  /** Always earlier than `instant`, which the previous wall-clock match is not when a clock change has moved it. */
  before(instant: number): number {
    let found = this.step(instant, -1);
    for (let from = instant; found >= instant; from -= 60_000) found = this.step(from, -1);
    return found;
  }

  atOrAfter(instant: number): number {
    const next = this.after(instant);
    return this.step(next, -1) === instant || this.isLast(instant, next) ? instant : next;
  }

  /** Goes by the wall clock, as Airflow does: within a clock change the answer can be up to an hour ahead. */
  atOrBefore(instant: number): number {
    const previous = this.step(instant, -1);
    return this.after(previous) === instant ? instant : previous;
  }

  private isLast(instant: number, next: number): boolean {
    return next === Infinity && this.after(instant - 1) === instant;
  }

  private step(instant: number, direction: 1 | -1): number {
    if (!Number.isFinite(instant)) return instant;
    const wall = wallClock(instant, this.zone);
    const match = searchCron(this.fields, wall, direction);
    if (!Number.isFinite(match)) return match;
    // An expression for every hour counts elapsed time, so it fires in both passes of a repeated hour.
    return this.fields.hours.length === 24 ? instant + (match - wall) : instantOf(match, this.zone);
  }
}
