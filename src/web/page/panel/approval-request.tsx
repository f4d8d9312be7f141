import type { VNode } from 'preact';
import type { ShownTask } from '../../api/tasks.js';
import { formatCount } from '../data/format.js';
import type { TaskTree } from '../data/task-tree.js';
import { ApprovalDialog } from '../dialogs/approval-dialog.js';
import type { ChangeTarget } from '../dialogs/change-dialog.js';
import { openDialog } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';

const NAMED = 5;

export function ApprovalRequest({
  target,
  task,
  tree,
}: {
  target: ChangeTarget;
  task: ShownTask;
  tree: TaskTree;
}): VNode {
  const ask = (approved: boolean): void => {
    const next = tree.tasks.filter(({ upstream }) => upstream.includes(task.taskId)).map(({ id }) => id);
    const named =
      next.slice(0, NAMED).join(', ') + (next.length > NAMED ? ` and ${formatCount(next.length - NAMED)} more` : '');
    const subject = task.instances ? 'Every instance that waits' : 'The task';
    const outcome = approved ? 'succeeds' : 'fails or is skipped, as the DAG says';
    const effect = `${subject} ${outcome}.${next.length > 0 ? ` Waiting on it: ${named}.` : ''}`;
    openDialog(<ApprovalDialog target={target} approved={approved} effect={effect} />);
  };
  return (
    <Notice tone="info" title="It waits for a person to approve it">
      <div class="toolbar">
        <button class="button primary" onClick={() => ask(true)}>
          Approve
        </button>
        <button class="button" onClick={() => ask(false)}>
          Reject
        </button>
      </div>
    </Notice>
  );
}
