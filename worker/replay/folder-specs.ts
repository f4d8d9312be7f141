import { existsSync } from 'node:fs';
import type { Settings } from '../../src/settings/settings.js';
import { Catalog } from '../catalog/catalog.js';
import type { CurrentSpec } from './replay.js';

/** The graphs of a DAG folder, which is loaded only once one is asked for. One that is not `required` may be absent. */
export function folderSpecs(
  settings: Settings,
  { required = false } = {},
): { currentSpec: CurrentSpec; close(): Promise<void> } {
  let catalog: Catalog | undefined;
  return {
    async currentSpec(dagId) {
      if (!required && !existsSync(settings.dagsFolder)) return undefined;
      catalog ??= Catalog.open(settings);
      return (await catalog.find(dagId))?.description.spec ?? catalog.whyMissing(dagId);
    },
    close: async () => catalog?.close(),
  };
}
