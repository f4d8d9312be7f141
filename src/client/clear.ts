import {
  type WorkflowExecutionDescription,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
} from '@temporalio/client';
import { buildGraph } from '../engine/graph.js';
import { selectInstances } from '../engine/instance.js';
import { DagtideError, messageOf } from '../spec/errors.js';
import type { RunCommands } from '../spec/run-messages.js';
import type { InstanceId, RunChange, RunInput } from '../spec/run.js';
import { saveValue } from '../store/values.js';
import { locateRun } from './locate-run.js';
import type { Project } from './project.js';
import { isUnanswered } from './query-run.js';
import { readSnapshot, snapshotOf } from './read-run.js';

/** A running task must end first, and a lost worker's only does so at its heartbeat timeout. */
const COMMAND_MS = 60_000;
const INLINE_SNAPSHOT_BYTES = 200 * 1024;
const ATTEMPTS = 5;

/** Runs instances again as their next try, in an open run or a finished one. All else keeps its state and XComs. */
export async function clearRun(
  project: Project,
  dagId: string,
  runId: string,
  instances: InstanceId[] | 'all',
): Promise<void> {
  const all = async (): Promise<InstanceId[]> =>
    (await readSnapshot(project, dagId, runId)).spec.tasks.map(({ id }) => ({ taskId: id }));
  await changeRun(project, dagId, runId, { kind: 'clear', instances: instances === 'all' ? await all() : instances });
}

/** A finished run starts a new execution under the same id. The run may close, or reopen, at any moment meanwhile. */
export async function changeRun(project: Project, dagId: string, runId: string, change: RunChange): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const execution = await locateRun(project, dagId, runId);
    try {
      if (execution.status.name === 'RUNNING') await sendCommand(project, execution.workflowId, change.kind, change);
      else await reopen(project, execution, change);
      return;
    } catch (error) {
      const lostRace = error instanceof WorkflowNotFoundError || error instanceof WorkflowExecutionAlreadyStartedError;
      if (!lostRace || attempt === ATTEMPTS) throw error;
    }
  }
}

export async function sendCommand<Name extends keyof RunCommands>(
  { temporal, settings }: Project,
  workflowId: string,
  name: Name,
  input: RunCommands[Name],
): Promise<void> {
  try {
    await temporal.withDeadline(Date.now() + COMMAND_MS, () =>
      temporal.workflow.getHandle(workflowId).executeUpdate(name, { args: [input] }),
    );
  } catch (error) {
    if (error instanceof WorkflowUpdateFailedError) {
      const { type } = error.cause as { type?: string };
      throw new DagtideError(type === 'conflict' ? 'conflict' : 'invalid', messageOf(error.cause));
    }
    if (!isUnanswered(error)) throw error;
    throw new DagtideError(
      'unavailable',
      `No worker confirmed "${name}" for the run ${workflowId}. Check that one is running on the task queue "${settings.taskQueue}".`,
    );
  }
}

async function reopen(project: Project, execution: WorkflowExecutionDescription, change: RunChange): Promise<void> {
  const snapshot = await snapshotOf(project, execution);
  selectInstances(buildGraph(snapshot.spec), snapshot.tasks, change.instances);
  const stowed = await saveValue(project.store, snapshot.run, JSON.stringify(snapshot), INLINE_SNAPSHOT_BYTES);
  const { memo = {} } = execution;
  await project.temporal.workflow.start(execution.type, {
    workflowId: execution.workflowId,
    taskQueue: execution.taskQueue,
    args: [{ resume: { snapshot: stowed, change } } satisfies RunInput],
    memo: memo.run ? { ...memo, run: { ...memo.run, state: 'queued', end: undefined } } : memo,
  });
}
