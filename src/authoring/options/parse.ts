import { isPlainObject } from '../json.js';
import { mistake, shown, suggestion } from '../mistake.js';

/** Checks one option and gives its working form. `name` is its path, for messages. */
export type Parser<T> = (value: unknown, name: string) => T;

/** One parser for each option of the public type `Options`, so that the two cannot drift apart. */
export type ParsersOf<Options> = Record<keyof Options, Parser<unknown>>;

/** `null` takes back what `defaultArgs` set. */
export type Parsed<Table> = { [Name in keyof Table]?: (Table[Name] extends Parser<infer T> ? T : never) | null };

export function parseOptions<Table extends Record<string, Parser<unknown>>>(
  table: Table,
  given: unknown,
  owner: string,
  hints: Record<string, string> = {},
): Parsed<Table> {
  if (given === undefined) return {};
  const parsed: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(record(given, `The options of ${owner}`))) {
    if (!Object.hasOwn(table, name)) {
      const hint = Object.hasOwn(hints, name) ? ` ${hints[name]}` : suggestion(name, Object.keys(table));
      throw mistake(`Unknown option "${name}" in ${owner}.${hint}`);
    }
    if (value !== undefined) parsed[name] = value === null ? null : table[name]?.(value, `${name} of ${owner}`);
  }
  return parsed as Parsed<Table>;
}

export function refusal(name: string, expected: string, value: unknown, hint = ''): Error {
  return mistake(`${name} must be ${expected}, but it is ${shown(value)}.${hint}`);
}

export const flag: Parser<boolean> = (value, name) => {
  if (typeof value !== 'boolean') throw refusal(name, 'true or false', value);
  return value;
};

export const text: Parser<string> = (value, name) => {
  if (typeof value !== 'string') throw refusal(name, 'a string', value);
  return value;
};

export const label: Parser<string> = (value, name) => {
  if (typeof value !== 'string' || value.trim() === '') throw refusal(name, 'a string that is not empty', value);
  return value;
};

export const record: Parser<Record<string, unknown>> = (value, name) => {
  if (!isPlainObject(value)) throw refusal(name, 'a plain object', value);
  return value;
};

export function callable<Fn>(value: unknown, name: string): Fn {
  if (typeof value !== 'function') throw refusal(name, 'a function', value);
  return value as Fn;
}

export function integer(min: number, max = 2 ** 31 - 1): Parser<number> {
  return (value, name) => {
    if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
    throw refusal(name, `a whole number from ${min} to ${max}`, value);
  };
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Parser<Choice> {
  return (value, name) => {
    if (choices.includes(value as Choice)) return value as Choice;
    throw refusal(name, `one of ${choices.join(', ')}`, value, suggestion(String(value).toLowerCase(), choices));
  };
}

/** Takes one value or a list of them. */
export function listOf<T>(item: Parser<T>): Parser<T[]> {
  return (value, name) => (Array.isArray(value) ? value : [value]).map((each: unknown) => item(each, name));
}
