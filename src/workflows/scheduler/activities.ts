import { proxyLocalActivities } from '@temporalio/workflow';
import type { SchedulingActivities } from '../../spec/scheduler-messages.js';

/** Each may repeat safely, and is retried for as long as the server or the store is away. */
export const scheduling = proxyLocalActivities<SchedulingActivities>({
  startToCloseTimeout: '1m',
  retry: { initialInterval: '200ms', maximumInterval: '15s' },
  // Longer waits become timers, which hold no workflow task open.
  localRetryThreshold: '2s',
});
