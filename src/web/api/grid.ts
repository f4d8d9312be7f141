import { Hono } from 'hono';
import { listRuns, listRunsWithTasks, type RunFilter, type RunSummary, type RunWithTasks } from '../../client/runs.js';
import { letterOfState } from '../../spec/run-memo.js';
import type { Backend } from '../backend.js';
import { oldestFirst } from '../dag-listing.js';
import { instant, oneOf, readQuery, whole } from './input.js';

const DEFAULT_RUNS = 25;
const MOST_RUNS = 500;

export interface GridRun extends RunSummary {
  /** One letter for each of the grid's `taskIds`, and a space where the run has no such task. */
  states: string;
  /** Instance counts of mapped tasks, by position in `taskIds`. */
  instances: Record<number, number>;
}

export interface Grid {
  taskIds: string[];
  /** Oldest first. */
  runs: GridRun[];
}

const filterFields = {
  limit: whole(1, MOST_RUNS),
  state: oneOf('queued', 'running', 'success', 'failed'),
  from: instant,
  to: instant,
};

export function gridRoutes({ project }: Backend): Hono {
  const limited = (filter: RunFilter): RunFilter => ({ ...filter, limit: filter.limit ?? DEFAULT_RUNS });
  return new Hono()
    .get('/dags/:dagId/runs', async (c) => {
      return c.json({ runs: await listRuns(project, c.req.param('dagId'), limited(readQuery(c, filterFields))) });
    })
    .get('/dags/:dagId/grid', async (c) => {
      return c.json(
        gridOf(await listRunsWithTasks(project, c.req.param('dagId'), limited(readQuery(c, filterFields)))),
      );
    });
}

function gridOf(runs: RunWithTasks[]): Grid {
  const positions = new Map<string, number>();
  for (const { tasks } of runs) {
    for (const { taskId } of tasks) if (!positions.has(taskId)) positions.set(taskId, positions.size);
  }
  const columns = runs.toSorted(oldestFirst).map(({ tasks, ...summary }): GridRun => {
    const letters = Array.from({ length: positions.size }, () => ' ');
    const instances: GridRun['instances'] = {};
    for (const task of tasks) {
      const position = positions.get(task.taskId)!;
      letters[position] = letterOfState(task.state);
      if (task.instances !== undefined) instances[position] = task.instances;
    }
    return { ...summary, states: letters.join(''), instances };
  });
  return { taskIds: [...positions.keys()], runs: columns };
}
