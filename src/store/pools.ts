import { Records } from './records.js';
import type { Store } from './store.js';

export interface PoolDefinition {
  name: string;
  /** -1 for no limit. */
  slots: number;
  description?: string;
}

/** Airflow's name for having no pool. It limits only tasks that name it, and only once someone has set it. */
const DEFAULT_POOL = 'default_pool';

export const storedPools = new Records<PoolDefinition>('pools', "pool's name", ({ name }) => name);

/** Undefined for a pool that does not exist. */
export async function poolSize(store: Store, name: string): Promise<number | undefined> {
  return (await storedPools.get(store, name))?.slots ?? (name === DEFAULT_POOL ? -1 : undefined);
}
