import { type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { DagtideError } from '../spec/errors.js';
import type { RunMemo } from '../spec/run-memo.js';
import { runWorkflowId } from '../spec/workflow-names.js';
import type { Project } from './project.js';

/** The newest execution of a run. One started from Temporal's CLI or UI goes by the caller's own workflow id. */
export async function findRun(
  project: Project,
  dagId: string,
  runId: string,
): Promise<WorkflowExecutionDescription | undefined> {
  for (const workflowId of [runWorkflowId(dagId, runId), runId]) {
    const found = await project.temporal.workflow.getHandle(workflowId).describe().catch(unlessNotFound);
    if (found?.type === dagId && found.taskQueue === project.settings.taskQueue) return found;
  }
  return undefined;
}

export async function locateRun(project: Project, dagId: string, runId: string): Promise<WorkflowExecutionDescription> {
  const found = await findRun(project, dagId, runId);
  if (found) return found;
  throw new DagtideError('not_found', `DAG "${dagId}" has no run "${runId}". See \`dagtide dags list-runs ${dagId}\`.`);
}

/** It failed before it had a graph or a date: an unknown DAG, bad input, or a date that has a run. */
export function wasRefused(execution: { status: { name: string }; memo?: RunMemo }): boolean {
  return execution.status.name === 'FAILED' && !execution.memo?.run;
}

export function unlessNotFound(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
