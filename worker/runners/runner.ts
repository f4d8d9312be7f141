import type { Readable } from 'node:stream';
import type { LoadResult } from '../../src/spec/dag-description.js';
import type {
  Ask,
  CallbackJob,
  DagFile,
  Job,
  JobResults,
  TaskJob,
  TaskResult,
} from '../../src/spec/runner-messages.js';

/** A process that is ready for a job. */
export interface RunnerProcess {
  /** It leads a process group of its own. */
  pid: number;
  /** Lines of JSON from the runner. */
  messages: Readable;
  send(line: string): void;
  /** Its stdout and stderr, in order. */
  output: Readable;
  /** Says how it ended: "exited with code 3", "was killed by SIGKILL". */
  exited: Promise<string>;
}

export interface RunnerSource {
  acquire(signal: AbortSignal): Promise<RunnerProcess>;
  /** `healthy` is false once the process has ended or was killed. */
  release(runner: RunnerProcess, healthy: boolean): void;
  /** How long a task gets between SIGTERM and SIGKILL. */
  readonly killGraceMs: number;
}

/** The worker's side of one job. */
export interface JobHost {
  ask: Ask;
  log(chunk: Buffer | string): Promise<void>;
  /** Ends the job and its process tree. The job then rejects with the signal's reason. */
  signal: AbortSignal;
  /** Called as the job reaches its runner: time limits count from here. If it throws, the job does not start. A runner that enforces a limit itself gives `slackMs` to do so first. */
  onStart?(slackMs?: number): void;
}

/** Rejects if the runner ends before it is done. */
export type RunJob = <J extends Job>(job: J, host: JobHost) => Promise<JobResults[J['kind']]>;

export type RunCode = (job: TaskJob | CallbackJob, host: JobHost) => Promise<TaskResult>;

export interface LoadedFile extends LoadResult {
  file: DagFile;
  /** Absolute paths of other files whose change calls for loading this one again. */
  imports: string[];
}

/** A kind of DAG file. It starts nothing until its first file is loaded. */
export interface Language {
  /** Whether a file of this name, relative to the DAG folder, may hold DAGs. */
  handles(name: string): boolean;
  /** A fault in the file is an entry in `errors`. `parse` runs a parse job under the catalog's time limit. */
  load(file: DagFile, parse: (file: DagFile) => Promise<LoadResult>): Promise<LoadedFile>;
  run: RunJob;
  /** Runs an `inline` task on the worker's own thread. */
  runInline?: RunCode;
  close(): Promise<void>;
}
