import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import { scheduling } from './activities.js';

/** The action of a DAG's Temporal Schedule, whether that fired, was triggered or is being backfilled. */
export async function tick(dagId: unknown): Promise<void> {
  const { startTime, typedSearchAttributes } = workflowInfo();
  const at = typedSearchAttributes.get({ name: 'TemporalScheduledStartTime', type: 'DATETIME' });
  if (typeof dagId !== 'string' || !at) {
    throw ApplicationFailure.nonRetryable('Only a Schedule made by "dagtide register" may start a tick.');
  }
  await scheduling['dagtide:relayTick']({ dagId, at: at.getTime(), startedAt: startTime.getTime() });
}
