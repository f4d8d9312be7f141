import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { Project } from '../../src/client/project.js';
import { AssetInbox, readEvents } from '../../src/client/scheduler/asset-inbox.js';
import { backfillRecords } from '../../src/client/scheduler/backfill-records.js';
import type { RunInput } from '../../src/spec/run.js';
import { plannedRunOf } from '../../src/spec/scheduler-slot.js';
import type { Launch } from '../../src/spec/scheduler-state.js';

/** Safe to repeat. `check` says that some run was there already, and so may have closed unheard. */
export async function launchRuns(project: Project, dagId: string, launches: Launch[]): Promise<{ check: boolean }> {
  const started: boolean[] = [];
  // One after another, so that runs begin in the order of their dates.
  for (const launch of launches) started.push(await launchRun(project, dagId, launch));
  return { check: started.includes(false) };
}

async function launchRun(project: Project, dagId: string, launch: Launch): Promise<boolean> {
  const { store } = project;
  const { workflowId, runType, previousRunId, backfillId, events } = launch;
  const { logicalDate, start, end, runAfter } = plannedRunOf(launch.slot);
  const assetEvents = events && (await readEvents(store, events));
  const started = await startRunOnce(project, dagId, workflowId, {
    logicalDate,
    confJson: backfillId && (await backfillRecords.get(store, backfillId))?.confJson,
    planned: { runType, dataInterval: { start, end }, runAfter, previousRunId, assetEvents },
  });
  if (events) await new AssetInbox(store, dagId).take(events);
  return started;
}

/** False when a run with this id exists, open or closed. */
export async function startRunOnce(
  project: Project,
  dagId: string,
  workflowId: string,
  input: RunInput,
): Promise<boolean> {
  try {
    await project.temporal.workflow.start(dagId, {
      workflowId,
      taskQueue: project.settings.taskQueue,
      args: [input],
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    });
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}
