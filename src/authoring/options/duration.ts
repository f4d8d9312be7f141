import { type Parser, refusal } from './parse.js';

/** Such as `'500ms'`, `'90s'`, `'1h30m'`, `'2d'` or `'1w'`. A bare number has no unit, so only 0 is allowed. */
export type Duration = string | 0;

const UNIT_MS: Record<string, number> = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const TERM = /(\d+(?:\.\d+)?) ?(ms|[wdhms]) */gy;

/** Temporal's timers reach no further than a century. */
const LONGEST_MS = 100 * 365 * 86_400_000;

/** Gives milliseconds. */
export const duration: Parser<number> = (value, name) => {
  if (value === 0 || value === '0') return 0;
  const written = typeof value === 'string' ? value.trim() : '';
  const terms = [...written.matchAll(TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== written) {
    const hint = typeof value === 'number' ? ` Give its unit: '${value}s' for seconds.` : '';
    throw refusal(name, "a duration such as '90s', '5m' or '1h30m' (units: ms, s, m, h, d, w)", value, hint);
  }
  const ms = terms.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > LONGEST_MS) throw refusal(name, 'at most 100 years', value);
  return Math.round(ms);
};

export const positiveDuration: Parser<number> = (value, name) => {
  const ms = duration(value, name);
  if (ms === 0) throw refusal(name, 'longer than zero', value);
  return ms;
};

/** A duration that may begin with a minus sign. */
export const signedDuration: Parser<number> = (value, name) =>
  typeof value === 'string' && value.startsWith('-') ? -duration(value.slice(1), name) : duration(value, name);
