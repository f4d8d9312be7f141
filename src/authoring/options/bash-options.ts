import { type Templated, templateOf } from '../graph/expression.js';
import { flag, integer, label, listOf, type ParsersOf, record } from './parse.js';

type EnvValue = string | number | boolean | undefined;

export interface BashOptions {
  /** The command's whole environment, beside `AIRFLOW_CTX_*`. Default the worker's. */
  env?: Templated<Record<string, Templated<EnvValue>>>;
  /** Adds `env` to the worker's environment instead of replacing it. Default false. */
  appendEnv?: boolean;
  /** Absolute, or relative to the DAG file. Default a fresh temporary folder. */
  cwd?: Templated<string>;
  /** Exit codes that skip the task; `null` for none. Default 99. */
  skipOnExitCode?: number | readonly number[] | null;
}

export const BASH_OPTIONS = {
  env: templateOf(record),
  appendEnv: flag,
  cwd: templateOf(label),
  skipOnExitCode: listOf(integer(0, 255)),
} satisfies ParsersOf<BashOptions>;
