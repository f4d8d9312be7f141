import type { RunReport } from '../../spec/report.js';
import type { TaskState } from '../../spec/states.js';
import type { OutputFormat } from '../grammar.js';
import { printTable } from '../output.js';
import { paintState, printableLine } from '../terminal.js';

const CELL_LENGTH = 100;

export function duration(start: string | undefined, end: string | undefined): string | undefined {
  if (start === undefined || end === undefined) return undefined;
  const seconds = (Date.parse(end) - Date.parse(start)) / 1000;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 2 : 1)}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m${Math.floor(seconds % 60)}s` : `${Math.floor(minutes / 60)}h${minutes % 60}m`;
}

/** A row for each task, and then how the run stands. */
export function printReport(report: RunReport & { xcoms?: Record<string, object> }, format: OutputFormat): void {
  const xcoms = new Map(Object.entries(report.xcoms ?? {}));
  const rows = Object.entries(report.tasks).map(([taskId, task]) => ({ taskId, ...task }));
  type Row = (typeof rows)[number];
  const errorOf = (row: Row): string | undefined => row.error ?? row.instances?.find(({ error }) => error)?.error;
  printTable(
    rows,
    {
      task_id: (row) => row.taskId,
      state: (row) => row.state ?? 'none',
      tries: (row) => row.tries,
      duration: ({ history }) => duration(history?.[0]?.startDate, history?.at(-1)?.endDate),
      ...(rows.some((row) => row.instances) && {
        instances: (row: Row) => row.instances && countStates(row.instances),
      }),
      ...(xcoms.size > 0 && { xcoms: (row: Row) => shorten(JSON.stringify(xcoms.get(row.taskId))) }),
      ...(rows.some(errorOf) && { error: (row: Row) => shorten(errorOf(row)) }),
    },
    format,
  );
  const took = duration(report.startDate, report.endDate);
  const run = printableLine(`${report.dagId} ${report.runId}`);
  const details = printableLine(`${took ? ` in ${took}` : ''}.${report.error ? ` ${report.error}` : ''}`);
  process.stdout.write(`\n${run}: ${paintState(report.state)}${details}\n`);
}

export function shorten(text: string | undefined): string | undefined {
  return text && text.length > CELL_LENGTH ? `${text.slice(0, CELL_LENGTH - 1)}…` : text;
}

function countStates(instances: { state: TaskState | null }[]): string[] {
  const counts = new Map<TaskState | null, number>();
  for (const { state } of instances) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].map(([state, count]) => `${count} ${state ?? 'not reached'}`);
}
