import { InvalidArgumentError, Option, type Command } from 'commander';

const TOPICS = {
  dags: 'List, test, trigger and pause DAGs',
  tasks: 'See tasks, their states and logs, and run them again',
  runs: 'Cancel, delete and export runs',
  backfill: 'Run a DAG over a range of past dates',
  assets: 'See assets and their events',
  variables: 'Manage variables',
  connections: 'Manage connections',
  pools: 'Manage pools',
  python: 'Manage the Python environment for Airflow DAG files',
  db: 'Remove old runs',
};

const OUTPUT_FORMATS = ['table', 'json', 'yaml', 'plain'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

/** The group of commands under one word, which several modules may add to. */
export function topic(program: Command, name: keyof typeof TOPICS): Command {
  return program.commands.find((command) => command.name() === name) ?? program.command(name).description(TOPICS[name]);
}

/** Gives `options.output`. */
export function outputOption(): Option {
  return new Option('-o, --output <format>', 'how to print the result').choices(OUTPUT_FORMATS).default('table');
}

/** Gives `options.yes`, for `confirm`. */
export function yesOption(): Option {
  return new Option('-y, --yes', 'do not ask for confirmation').default(false);
}

/** A parser for an option or argument. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

/** 0 stands for any free port. */
export const portNumber = wholeNumber(0, 65_535);

/** A parser for `a,b,c`. */
export function commaList(text: string): string[] {
  const items = text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError('It must hold at least one name.');
  return items;
}
