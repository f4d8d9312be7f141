export type { PlannedRun } from '../spec/scheduler-slot.js';
export { type AssetSummary, emitAssetEvent, type EmitOptions, listAssets, readAssetEvents } from './assets.js';
export {
  type Backfill,
  type BackfillDate,
  type BackfillOptions,
  cancelBackfill,
  createBackfill,
  listBackfills,
  previewBackfill,
  readBackfill,
  waitForBackfill,
} from './backfill.js';
export { type DagDetails, type DagSummary, listDags, nextRuns, readDagDetails } from './dag-status.js';
export { explainRun } from './explain-run.js';
export { checkDateIsFree, previousRunId, releaseDate, runIdAt } from './logical-dates.js';
export {
  pauseDag,
  type PauseResult,
  previewUnpause,
  unpauseDag,
  type UnpauseOptions,
  type UnpausePreview,
} from './pause.js';
export { register, type RegisteredChange, type RegisterOptions, type Registration } from './register.js';
export { readDagSource, readRegisteredDag, readRegistry, type Registry, type RegistryEntry } from './registry.js';
