import { type CronFields, LAST } from './cron-fields.js';

const DAY_MS = 86_400_000;
/** The calendar repeats after 28 years, or 40 across a century that has no leap day. */
const SEARCH_YEARS = 50;

/**
 * The nearest match strictly after (`direction` 1) or before (-1) a reading of the wall clock.
 * Readings are milliseconds as if the zone were UTC. The result is infinite when nothing matches.
 */
export function searchCron(fields: CronFields, wall: number, direction: 1 | -1): number {
  const from = direction > 0 ? Math.floor(wall / 1000) * 1000 + 1000 : Math.ceil(wall / 1000) * 1000 - 1000;
  const firstDay = Math.floor(from / DAY_MS) * DAY_MS;
  const start = new Date(firstDay);
  const months = 12 * (fields.years ? 200 : SEARCH_YEARS);
  for (let step = 0; step <= months; step++) {
    const month = new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + step * direction));
    const days = daysIn(fields, month);
    for (const dayOfMonth of direction > 0 ? days : days.toReversed()) {
      const day = month.getTime() + (dayOfMonth - 1) * DAY_MS;
      if ((day - firstDay) * direction < 0) continue;
      const time = timeOfDay(fields, (from - day) / 1000, direction);
      if (time !== undefined) return day + time * 1000;
    }
  }
  return direction * Infinity;
}

/** The first matching second of a day at or beyond `from`, which may lie outside the day. */
function timeOfDay({ hours, minutes, seconds }: CronFields, from: number, direction: 1 | -1): number | undefined {
  const ordered = (values: number[]): number[] => (direction > 0 ? values : values.toReversed());
  const reaches = (start: number, length: number): boolean => (direction > 0 ? start + length > from : start <= from);
  for (const hour of ordered(hours)) {
    if (!reaches(hour * 3600, 3600)) continue;
    for (const minute of ordered(minutes)) {
      const start = hour * 3600 + minute * 60;
      if (!reaches(start, 60)) continue;
      const second = ordered(seconds).find((candidate) => reaches(start + candidate, 1));
      if (second !== undefined) return start + second;
    }
  }
  return undefined;
}

/** The matching days of the month that begins at `month`. */
function daysIn(fields: CronFields, month: Date): number[] {
  const year = month.getUTCFullYear();
  if (!fields.months.includes(month.getUTCMonth() + 1) || fields.years?.includes(year) === false) return [];
  const length = new Date(Date.UTC(year, month.getUTCMonth() + 1, 0)).getUTCDate();
  const firstWeekday = month.getUTCDay();
  const weekdayOf = (day: number): number => (firstWeekday + day - 1) % 7;
  const { days, weekdays, nearestWeekday, nthWeekdays } = fields;

  const byDay = (day: number): boolean => !!days && (days.includes(day) || (day === length && days.includes(LAST)));
  const byWeekday = (day: number): boolean => !!weekdays?.includes(weekdayOf(day));
  const byNth = (day: number): boolean =>
    !!nthWeekdays?.some(
      ({ weekday, nth }) =>
        weekday === weekdayOf(day) && (nth === LAST ? day + 7 > length : nth === Math.ceil(day / 7)),
    );
  const workingDay = nearestWeekday && nearestWorkingDay(Math.min(nearestWeekday, length), length, weekdayOf);

  const matches: number[] = [];
  for (let day = 1; day <= length; day++) {
    // Airflow lets either plain field match, but W and # always have to hold.
    const fits = workingDay
      ? day === workingDay && (!nthWeekdays || byNth(day))
      : nthWeekdays
        ? byNth(day)
        : (!days && !weekdays) || byDay(day) || byWeekday(day);
    if (fits) matches.push(day);
  }
  return matches;
}

function nearestWorkingDay(day: number, length: number, weekdayOf: (day: number) => number): number {
  if (weekdayOf(day) === 6) return day > 1 ? day - 1 : day + 2;
  if (weekdayOf(day) === 0) return day < length ? day + 1 : day - 2;
  return day;
}
