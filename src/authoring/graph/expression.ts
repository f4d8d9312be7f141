import { LIMITS } from '../../spec/limits.js';
import type { Context } from '../context.js';
import { refuseJinja } from '../jinja.js';
import { isPlainObject, type Path } from '../json.js';
import { mistake } from '../mistake.js';
import type { Parser } from '../options/parse.js';
import type { GroupNode, TaskNode } from './nodes.js';

export interface XComExpression {
  kind: 'xcom';
  task: TaskNode;
  key: string;
  /** Applies to each instance's value. */
  path: Path;
  /** Stands for the list of a mapped task's values. */
  collected?: true;
}

/** A value as it is written in a DAG, to be worked out when a task runs. */
export type Expression =
  | XComExpression
  | { kind: 'constant'; value: unknown }
  | { kind: 'context'; read: (context: Context) => unknown }
  /** The element that this instance of a mapped group takes. */
  | { kind: 'item'; group: GroupNode }
  | { kind: 'apply'; of: Expression[]; combine: (values: unknown[]) => unknown }
  | { kind: 'map'; of: [Expression]; transform: (element: unknown) => unknown }
  | { kind: 'list' | 'concat' | 'product'; of: Expression[] }
  | { kind: 'zip'; of: Expression[]; longest?: true };

export const EXPRESSION = Symbol('expression');

/** A value of type `T` that exists only once a run has reached it. */
export interface Deferred<T> {
  /** Exists only for the type checker. */
  readonly valueType: T;
  [EXPRESSION](): Expression;
}

/** `T`, or a task that gives one, or a list or object with tasks in place of its parts. */
export type Argument<T> = T | Deferred<T> | Parts<T>;

type Parts<T> = T extends (...args: never[]) => unknown
  ? never
  : T extends object
    ? { [K in keyof T]: Argument<T[K]> }
    : never;

/** An operator's field: an argument, or a function of the context. */
export type Templated<T> = Argument<T> | ((context: Context) => Argument<T> | Promise<Argument<T>>);

/** Any value. Unlike `unknown`, it leaves a function's context typed when it is `Templated`. */
export type Anything = NonNullable<unknown> | null | undefined;

export function isDeferred(value: unknown): value is Deferred<unknown> {
  return typeof value === 'object' && value !== null && EXPRESSION in value;
}

/** Lists and plain objects are taken apart, so each task gets a copy of its own with other tasks' results put in. */
export function toExpression(value: unknown, leaf: (value: unknown) => Expression = constant, depth = 0): Expression {
  if (isDeferred(value)) return value[EXPRESSION]();
  if (depth > LIMITS.valueDepth) {
    throw mistake(`An argument holds a cycle, or is nested more than ${LIMITS.valueDepth} deep.`);
  }
  if (Array.isArray(value))
    return { kind: 'list', of: Array.from(value, (item) => toExpression(item, leaf, depth + 1)) };
  if (!isPlainObject(value)) return leaf(value);
  const keys = Object.keys(value);
  return {
    kind: 'apply',
    of: keys.map((key) => toExpression(value[key], leaf, depth + 1)),
    combine: (values) => Object.fromEntries(keys.map((key, index) => [key, values[index]])),
  };
}

export function constant(value: unknown): Expression {
  return { kind: 'constant', value };
}

/**
 * Reads a `Templated` field, in which a function at any depth is a function of the context. Its value goes through
 * `parse`: at load if it is written out, and otherwise when the task runs.
 */
export function template(value: unknown, name: string, parse?: Parser<unknown>): Expression {
  const written = toExpression(value, (leaf) => {
    if (typeof leaf === 'function') return { kind: 'context', read: leaf as (context: Context) => unknown };
    if (typeof leaf === 'string') refuseJinja(leaf, name);
    return constant(leaf);
  });
  if (!parse) return written;
  if (written.kind === 'constant') return constant(parse(value, name));
  return { kind: 'apply', of: [written], combine: ([result]) => parse(result, name) };
}

/** The parser of an option that is `Templated`. */
export function templateOf(parse: Parser<unknown>): Parser<Expression> {
  return (value, name) => template(value, name, parse);
}

/** The parts of an expression that come from other tasks. */
export function* references(expression: Expression): Generator<Extract<Expression, { kind: 'xcom' | 'item' }>> {
  if (expression.kind === 'xcom' || expression.kind === 'item') yield expression;
  if (!('of' in expression)) return;
  for (const part of expression.of) if (part.kind !== 'constant') yield* references(part);
}
