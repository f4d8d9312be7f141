import { readFileSync } from 'node:fs';
import { checkSchedule } from '../../src/timetable/check.js';
import { manualInterval } from '../../src/timetable/manual-interval.js';
import { planRuns } from '../../src/timetable/planned.js';
import { describeSchedule } from '../../src/timetable/words.js';

const cases = readFileSync(`${__dirname}/../fixtures/airflow-cases/timetables.jsonl`, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line.replaceAll(/(T\d\d:\d\d:\d\d)Z/g, '$1.000Z')));

function scheduleOf({ kind, schedule, intervalSeconds = 0, restrictToEvents, ...rest }: any): any {
  const intervalMs = intervalSeconds * 1000;
  const timetable = {
    once: { kind },
    events: { kind, dates: schedule, restrictToEvents },
    cronDataInterval: { kind, cron: schedule },
    cronTrigger: { kind, crons: [schedule], intervalMs },
    multipleCronTrigger: { kind: 'cronTrigger', crons: schedule, intervalMs },
    deltaDataInterval: { kind, everyMs: schedule * 1000 },
    deltaTrigger: { kind, everyMs: schedule * 1000, intervalMs },
  }[kind as string];
  return { ...rest, timetable, startDate: rest.startDate ?? undefined, endDate: rest.endDate ?? undefined };
}

test.each(cases.filter((given) => !given.error && !given.quirk))('$id', (given) => {
  const schedule = scheduleOf(given);
  checkSchedule(schedule, 'd');
  const last = given.lastRun && { start: Date.parse(given.lastRun.start), end: Date.parse(given.lastRun.end) };
  expect(planRuns(schedule, Date.parse(given.now), 8, last)).toEqual(given.expect);
  expect(manualInterval(schedule, given.now)).toEqual(given.manual);
  expect(describeSchedule(schedule)).not.toMatch(/undefined|null|NaN/);
});

test.each(cases.filter((given) => given.error))('$id is refused', (given) => {
  expect(() => checkSchedule(scheduleOf(given), 'orders')).toThrow(/^DAG "orders": /);
});

test.each(cases.filter((given) => given.quirk))('$id moves forwards, with no empty data interval', (given) => {
  const schedule = scheduleOf(given);
  const runs = planRuns(schedule, Date.parse(given.now), 8);
  const dates = runs.map((run) => run.logicalDate);
  expect(dates).toEqual([...new Set(dates)].toSorted());
  if (given.kind !== 'cronDataInterval') return;
  for (const { start, end } of [...runs, manualInterval(schedule, given.now)]) expect(start < end).toBe(true);
});
