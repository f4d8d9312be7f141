import { X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Selection } from '../dag/selection.js';
import type { ChosenRun } from '../dag/use-runs.js';
import { navigate } from '../data/location.js';
import type { TaskTree } from '../data/task-tree.js';
import type { Answer } from '../data/use-api.js';
import { ErrorNotice, Pending } from '../ui/notice.js';
import { GroupPanel } from './group-panel.js';
import { PanelHeader } from './panel-header.js';
import { RunPanel } from './run-panel.js';
import { TaskFacts } from './task-facts.js';
import { TaskPanel } from './task-panel.js';

interface SidePanelProps {
  run: Answer<ChosenRun>;
  tree: TaskTree;
  selection: Selection;
  closeHref: string;
}

export function SidePanel({ closeHref, ...props }: SidePanelProps): VNode {
  useEffect(() => {
    const closeOnEscape = ({ key, target }: KeyboardEvent): void => {
      if (key !== 'Escape' || document.querySelector('dialog[open]')) return;
      if ((target as Element).closest('.panel')) document.querySelector<HTMLElement>('.view .scroller')?.focus();
      navigate(closeHref);
    };
    addEventListener('keydown', closeOnEscape);
    return () => removeEventListener('keydown', closeOnEscape);
  }, [closeHref]);
  return (
    <aside class="panel" aria-label="Details" tabIndex={-1}>
      <a class="button quiet icon panel-close" href={closeHref} title="Close (Esc)" aria-label="Close the panel">
        <X />
      </a>
      <Content {...props} />
      {props.run.data && <ErrorNotice error={props.run.error} />}
    </aside>
  );
}

function Content({ run: { data: run, error }, tree, selection }: Omit<SidePanelProps, 'closeHref'>): VNode {
  const { runId, taskId, mapIndex } = selection;
  const node = tree.byId.get(taskId ?? '');
  if (runId === undefined) {
    return (
      <>
        <PanelHeader title={taskId!} context="It has not run yet" />
        <div class="panel-body">{node?.task && <TaskFacts task={node.task} />}</div>
      </>
    );
  }
  if (!run) return <Pending what="the run" error={error} />;
  if (taskId === undefined) return <RunPanel run={run} />;
  if (node && !node.task) return <GroupPanel run={run} group={node} />;
  return <TaskPanel key={`${runId} ${taskId} ${mapIndex}`} run={run} tree={tree} taskId={taskId} mapIndex={mapIndex} />;
}
