import { DagtideError } from '../spec/errors.js';

/** A cron expression in Airflow's dialect, with each field expanded to its values in ascending order. */
export interface CronFields {
  seconds: number[];
  minutes: number[];
  hours: number[];
  months: number[];
  /** The fields below are absent when they allow anything. */
  years?: number[];
  /** `LAST` is the month's last day. */
  days?: number[];
  /** Sunday is 0. */
  weekdays?: number[];
  /** `15W`: the working day nearest to this day of the month. */
  nearestWeekday?: number;
  /** `5#2` and `L5`, whose `nth` is `LAST`. */
  nthWeekdays?: { weekday: number; nth: number }[];
}

export const LAST = 99;

interface Field {
  name: string;
  min: number;
  max: number;
  /** Names of the values from `min` on. */
  names?: string[];
}

const MINUTE: Field = { name: 'minute', min: 0, max: 59 };
const HOUR: Field = { name: 'hour', min: 0, max: 23 };
const DAY: Field = { name: 'day of the month', min: 1, max: 31 };
const MONTH: Field = {
  name: 'month',
  min: 1,
  max: 12,
  names: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'],
};
const WEEKDAY: Field = { name: 'weekday', min: 0, max: 6, names: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] };
const SECOND: Field = { name: 'second', min: 0, max: 59 };
const YEAR: Field = { name: 'year', min: 1970, max: 2099 };

const PRESETS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@quarterly', '0 0 1 */3 *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

/** Minute, hour, day, month and weekday, then second and year where given. */
export function splitCron(expression: string): string[] {
  const text = expression.trim().toLowerCase();
  if (text.startsWith('@') && !PRESETS.has(text)) {
    refuse(`the presets are @once, ${[...PRESETS.keys()].join(', ')}`);
  }
  const parts = (PRESETS.get(text) ?? text).split(/\s+/);
  if (parts.length < 5 || parts.length > 7) {
    refuse('a cron expression has five fields (minute, hour, day, month, weekday), and may add seconds as a sixth');
  }
  return parts;
}

/** Throws a `DagtideError` that says what is wrong, but not with which expression. */
export function parseCron(expression: string): CronFields {
  const [minute = '', hour = '', day = '', month = '', weekday = '', second = '0', year = '*'] = splitCron(expression);
  const fields: CronFields = {
    seconds: expand(second, SECOND),
    minutes: expand(minute, MINUTE),
    hours: expand(hour, HOUR),
    months: expand(month, MONTH),
    ...parseDays(day),
    ...parseWeekdays(weekday),
  };
  if (year !== '*') fields.years = expand(year, YEAR);
  // Either day field may match, so one that lists every value is only a wildcard beside a starred one.
  if (fields.days?.length === 31 && weekday.includes('*')) delete fields.days;
  if (fields.weekdays?.length === 7 && day.includes('*')) delete fields.weekdays;
  return fields;
}

function parseDays(text: string): Pick<CronFields, 'days' | 'nearestWeekday'> {
  if (isWildcard(text)) return {};
  if (/^(\d+w|w\d+)$/.test(text)) return { nearestWeekday: valueOf(text.replace('w', ''), DAY) };
  const days = text.split(',').flatMap((item) => (item === 'l' ? [LAST] : expand(item.replace('-l', '-31'), DAY)));
  return { days: ascending(days) };
}

function parseWeekdays(text: string): Pick<CronFields, 'weekdays' | 'nthWeekdays'> {
  if (isWildcard(text)) return {};
  if (/^\w+l$/.test(text)) refuse(`the last such weekday of a month is written L${text.slice(0, -1)}`);
  if (!/#|(^|,)l\d/.test(text)) return { weekdays: expand(text, WEEKDAY) };
  const nthWeekdays = text.split(',').flatMap((item) => {
    if (/^l\d+$/.test(item)) return [{ weekday: valueOf(item.slice(1), WEEKDAY), nth: LAST }];
    const [, weekdays, nth] = /^(.+)#([1-5])$/.exec(item) ?? [];
    if (weekdays === undefined) {
      refuse(`"${item}" must be like 5#2 (#1 to #5) or L5; those cannot be listed with plain weekdays`);
    }
    return expand(weekdays, WEEKDAY).map((weekday) => ({ weekday, nth: Number(nth) }));
  });
  return { nthWeekdays };
}

function isWildcard(text: string): boolean {
  return text === '?' || text.split(',').includes('*');
}

function expand(text: string, field: Field): number[] {
  return ascending(text.split(',').flatMap((item) => expandItem(item, field)));
}

function expandItem(item: string, field: Field): number[] {
  const [, from, to, by] = /^(\*(?!-)|\w+)(?:-(\w+))?(?:\/(\d+))?$/.exec(item) ?? [];
  if (from === undefined) refuse(`"${item}" is not a value, range or step for the ${field.name}`);
  const step = Number(by ?? 1);
  if (step === 0) refuse(`the step in "${item}" must be at least 1`);
  if (from === '*') return steps(field.min, field.max, step);
  const low = valueOf(from, field);
  if (to === undefined && by === undefined) return [low];
  const high = to === undefined ? field.max : valueOf(to, field);
  // 0-7 and sun-sun go once round the week.
  if (low === high && field === WEEKDAY && low === 0) return steps(field.min, field.max, step);
  if (low <= high) return steps(low, high, step);
  const head = steps(low, field.max, step);
  // Airflow resumes a wrapping range one value later than even steps would, unless the step ends exactly at the wrap.
  const unused = field.max - (head.at(-1) ?? low);
  const skipped = step > unused + 1 ? step - unused : 0;
  return [...head, ...steps(field.min + skipped, high, step)];
}

function valueOf(text: string, field: Field): number {
  const named = field.names?.indexOf(text) ?? -1;
  if (named >= 0) return field.min + named;
  if (field === WEEKDAY && text === '7') return 0;
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (!(value >= field.min && value <= field.max)) {
    refuse(`the ${field.name} must be from ${field.min} to ${field.max}, not "${text}"`);
  }
  return value;
}

function steps(from: number, to: number, step: number): number[] {
  const values = [];
  for (let value = from; value <= to; value += step) values.push(value);
  return values;
}

function ascending(values: number[]): number[] {
  return [...new Set(values)].toSorted((a, b) => a - b);
}

function refuse(reason: string): never {
  throw new DagtideError('invalid', reason);
}
