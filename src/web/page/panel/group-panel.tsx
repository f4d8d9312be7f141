import type { VNode } from 'preact';
import type { ChosenRun } from '../dag/use-runs.js';
import { stateOfAll } from '../data/states.js';
import type { TreeNode } from '../data/task-tree.js';
import { Actions, PanelHeader, RunLink } from './panel-header.js';
import { TaskList } from './task-list.js';

export function GroupPanel({ run, group }: { run: ChosenRun; group: TreeNode }): VNode {
  const tasks = group.taskIds.flatMap((id) => run.byTask.get(id) ?? []);
  return (
    <>
      <PanelHeader
        title={group.id}
        context={<RunLink run={run} />}
        state={stateOfAll(tasks.map(({ state }) => state ?? 'none'))}
      >
        <Actions target={{ run, name: `the group ${group.id}`, taskIds: tasks.map(({ taskId }) => taskId) }} />
      </PanelHeader>
      <div class="panel-body">
        <TaskList run={run} tasks={tasks} />
      </div>
    </>
  );
}
