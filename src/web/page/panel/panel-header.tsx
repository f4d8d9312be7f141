import { ArrowUpRight, CircleCheckBig, RotateCcw } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { selectionHref } from '../dag/selection.js';
import type { ChosenRun } from '../dag/use-runs.js';
import { formatDate } from '../data/format.js';
import type { State } from '../data/states.js';
import { ChangeDialog, type ChangeTarget } from '../dialogs/change-dialog.js';
import { openDialog } from '../ui/dialog.js';
import { StateBadge } from '../ui/state-mark.js';

interface PanelHeaderProps {
  title: string;
  /** The line above the title: what this belongs to. */
  context: ComponentChildren;
  state?: State | null;
  children?: ComponentChildren;
}

export function PanelHeader({ title, context, state, children }: PanelHeaderProps): VNode {
  return (
    <header class="panel-header">
      <div class="muted small">{context}</div>
      <div class="panel-title">
        <h2>{title}</h2>
        {state !== undefined && <StateBadge state={state} />}
      </div>
      {children && <div class="toolbar">{children}</div>}
    </header>
  );
}

export function RunLink({ run }: { run: ChosenRun }): VNode {
  return <a href={selectionHref({ runId: run.runId }, 'run')}>Run of {formatDate(run.logicalDate)}</a>;
}

/** What can be done to a task, a group or a whole run. */
export function Actions({
  target,
  children,
}: {
  target: ChangeTarget & { run: ChosenRun };
  children?: ComponentChildren;
}): VNode {
  const { temporalUrl } = target.run;
  return (
    <>
      <button class="button" onClick={() => openDialog(<ChangeDialog kind="clear" target={target} />)}>
        <RotateCcw /> Clear
      </button>
      <button class="button" onClick={() => openDialog(<ChangeDialog kind="mark" target={target} />)}>
        <CircleCheckBig /> Mark
      </button>
      {children}
      <span class="spacer" />
      {temporalUrl && (
        <a class="button quiet" href={temporalUrl} target="_blank" rel="noreferrer">
          Open in Temporal <ArrowUpRight />
        </a>
      )}
    </>
  );
}
