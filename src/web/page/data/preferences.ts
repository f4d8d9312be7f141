import { Observed } from './observed.js';

function remembered<Value extends string>(name: string, fallback: Value): Observed<Value> {
  const key = `dagtide.${name}`;
  const preference = new Observed((localStorage.getItem(key) as Value | null) ?? fallback);
  preference.listen((value) => localStorage.setItem(key, value));
  return preference;
}

export const zone = remembered<'utc' | 'local'>('zone', 'utc');
export const theme = remembered<'system' | 'light' | 'dark'>('theme', 'system');
export const logLines = remembered<'wrapped' | 'long'>('log-lines', 'wrapped');
