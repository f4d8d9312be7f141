import { ASSETS_WORKFLOW, SCHEDULER_WORKFLOW, TICK_WORKFLOW } from '../../spec/scheduler-messages.js';
import { assets } from './assets.js';
import { scheduler } from './scheduler.js';
import { tick } from './tick.js';

export const schedulerWorkflows: Record<string, (input: never) => Promise<unknown>> = {
  [SCHEDULER_WORKFLOW]: scheduler,
  [TICK_WORKFLOW]: tick,
  [ASSETS_WORKFLOW]: assets,
};
