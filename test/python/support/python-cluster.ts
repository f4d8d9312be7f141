import { join } from 'node:path';
import { type Cluster, startCluster } from '../../support/cluster.js';

export function fixtureFolder(name: string) {
  return join(__dirname, '../dags', name);
}

/** One cluster for the tests of a file or block, once all its DAG files have loaded. */
export function useCluster(options: () => Parameters<typeof startCluster>[0]) {
  const cluster = {} as Cluster;
  beforeAll(async () => {
    Object.assign(cluster, await startCluster(options()));
    await cluster.catalog.settled();
  });
  afterAll(() => cluster.close());
  return cluster;
}

export function dagOf(cluster: Cluster, dagId: string) {
  const dag = cluster.catalog.dags().find(({ spec }) => spec.dagId === dagId);
  if (!dag) throw new Error(cluster.catalog.whyMissing(dagId));
  return dag;
}

/** Each task's return value. */
export function returnsOf({ xcoms }: { xcoms: Record<string, any> }) {
  const returned = Object.entries(xcoms).filter(([, values]) => 'return_value' in values);
  return Object.fromEntries(returned.map(([taskId, values]) => [taskId, values.return_value]));
}

/** A run's errors, so that a failed expectation shows them. */
export function errorsOf({ tasks, error }: { tasks: Record<string, any>; error?: string }) {
  const errors = Object.entries(tasks).flatMap(([id, task]) =>
    [task, ...(task.instances ?? [])].filter(({ state }) => state === 'failed').map((each) => `${id}: ${each.error}`),
  );
  return errors.length > 0 || !error ? errors : [error];
}
