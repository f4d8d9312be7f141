import { Hono } from 'hono';
import { hasWorker } from '../../client/health.js';
import { listPools } from '../../client/pools.js';
import type { Backend } from '../backend.js';
import { SharedRead } from '../shared-read.js';

export interface Health {
  taskQueue: string;
  namespace: string;
  dagsFolder: string;
  /** One has asked for work within about a minute. */
  worker: boolean;
  temporalUiUrl?: string;
}

export function clusterRoutes({ project, temporalUiUrl }: Backend): Hono {
  const { taskQueue, dagsFolder, temporal } = project.settings;
  const worker = new SharedRead(() => hasWorker(project));
  const pools = new SharedRead(() => listPools(project));
  return new Hono()
    .get('/health', async (c) => {
      const { namespace } = temporal;
      return c.json({ taskQueue, namespace, dagsFolder, worker: await worker.get(), temporalUiUrl } satisfies Health);
    })
    .get('/pools', async (c) => c.json({ pools: await pools.get() }));
}
