import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { DagtideError } from '../../spec/errors.js';
import { LIMITS } from '../../spec/limits.js';

/** The largest conf, and room for what goes with it. */
const BODY_BYTES = LIMITS.confBytes + 64 * 1024;

/** One field of a body or a query. `read` gives `undefined` for a value that it does not take. */
interface Field<Value> {
  expected: string;
  read(value: unknown, source: () => string): Value | undefined;
  isRequired?: true;
}

type Fields = Record<string, Field<unknown>>;
type Values<Declared extends Fields> = {
  [Name in keyof Declared]: Declared[Name] extends Field<infer Value>
    ? Declared[Name] extends { isRequired: true }
      ? Value
      : Value | undefined
    : never;
};

export const text: Field<string> = {
  expected: 'text',
  read: (value) => (typeof value === 'string' ? value : undefined),
};

export const flag: Field<boolean> = {
  expected: 'true or false',
  read: (value) => (typeof value === 'boolean' ? value : undefined),
};

export const texts: Field<string[]> = {
  expected: 'a list of texts',
  read: (value) => (Array.isArray(value) && value.every((item) => typeof item === 'string') ? value : undefined),
};

export const instant: Field<string> = {
  expected: 'a time such as 2026-01-31T06:00:00Z',
  read: (value) => (typeof value === 'string' && !Number.isNaN(Date.parse(value)) ? value : undefined),
};

/** As it was written, which keeps big integers and the order of keys. */
export const objectJson: Field<string> = {
  expected: 'a JSON object',
  read: (value, source) => (isObject(value) ? source() : undefined),
};

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): Field<number> {
  return {
    expected: `a whole number ${most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`}`,
    read(value) {
      const number = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
      return typeof number === 'number' && Number.isInteger(number) && number >= least && number <= most
        ? number
        : undefined;
    },
  };
}

export function oneOf<const Choice extends string>(...choices: Choice[]): Field<Choice> {
  return { expected: `one of ${choices.join(', ')}`, read: (value) => choices.find((choice) => choice === value) };
}

export function required<Value>(field: Field<Value>): Field<Value> & { isRequired: true } {
  return { ...field, isRequired: true };
}

export function readQuery<Declared extends Fields>(c: Context, fields: Declared): Values<Declared> {
  return readFields(c.req.query(), fields, '');
}

/** An empty body counts as `{}`. */
export async function readBody<Declared extends Fields>(c: Context, fields: Declared): Promise<Values<Declared>> {
  // A `?dryRun=true` that was passed over would make the change for real.
  readQuery(c, {});
  const source = (await limitedText(c)).trim() || '{}';
  let body: unknown;
  try {
    body = JSON.parse(source);
  } catch {
    // The parser's message would quote the text, which may hold a secret.
  }
  if (!isObject(body)) throw new DagtideError('invalid', 'The body must be a JSON object.');
  return readFields(body, fields, source);
}

/** hono's own limit cannot take a chunked body unless the global `Request` is replaced. */
async function limitedText(c: Context): Promise<string> {
  const reader = c.req.raw.body?.getReader();
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for (let read = await reader?.read(); read?.value; read = await reader!.read()) {
    bytes += read.value.length;
    if (bytes > BODY_BYTES)
      throw new HTTPException(413, { message: `A request's body may have ${BODY_BYTES} bytes at most.` });
    chunks.push(read.value);
  }
  return Buffer.concat(chunks).toString();
}

function readFields<Declared extends Fields>(
  given: Record<string, unknown>,
  fields: Declared,
  source: string,
): Values<Declared> {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(fields, name));
  if (unknown !== undefined) {
    const known = Object.keys(fields).join(', ');
    const place = source === '' ? 'query' : 'body';
    throw new DagtideError(
      'invalid',
      `The ${place} cannot have "${unknown.slice(0, 100)}". It takes ${known || 'nothing'}.`,
    );
  }
  const entries = Object.entries(fields).map(([name, field]) => {
    if (given[name] == null && !field.isRequired) return [name, undefined];
    const value = field.read(given[name], () => sourceOf(source, name));
    if (value === undefined) throw new DagtideError('invalid', `"${name}" must be ${field.expected}.`);
    return [name, value];
  });
  return Object.fromEntries(entries) as Values<Declared>;
}

function sourceOf(source: string, name: string): string {
  try {
    const { offset, length } = findNodeAtLocation(parseTree(source)!, [name])!;
    return source.slice(offset, offset + length);
  } catch (error) {
    throw new DagtideError('invalid', `"${name}" is nested too deeply.`, { cause: error });
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
