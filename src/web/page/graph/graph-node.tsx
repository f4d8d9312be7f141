import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { JSX, VNode } from 'preact';
import { selectionHref } from '../dag/selection.js';
import type { Folding } from '../dag/use-folding.js';
import type { ChosenRun } from '../dag/use-runs.js';
import { formatCount, formatDuration, lengthOf, plural } from '../data/format.js';
import { labelOf, stateOfAll } from '../data/states.js';
import { columnOfRun } from '../grid/columns.js';
import type { Block, Box, Rectangle } from './layout.js';

interface GraphNodeProps {
  box: Box;
  run?: ChosenRun;
  folding: Folding;
  isChosen: boolean;
}

export function GraphNode({ box, run, folding, isChosen }: GraphNodeProps): VNode {
  const { id, label, task, taskIds, mapped } = box.node;
  const column = run && columnOfRun(run);
  const state = (column && stateOfAll(taskIds.map(column.stateOf))) ?? 'none';
  const instances = column?.instancesOf(id);
  const isMapped = mapped || instances !== undefined;
  const overview = run?.byTask.get(id);
  const last = overview?.spans.at(-1);
  const kind = task ? (task.role ?? task.operator) : plural(taskIds.length, 'task');
  const length = last && kind !== 'empty' && formatDuration(lengthOf(last));
  const details =
    state === 'success' || state === 'none' ? [kind, state === 'success' && length] : [labelOf(state), kind];
  const shared = {
    class: `graph-node ${state}${isChosen ? ' chosen' : ''}${isMapped || !task ? ' stacked' : ''}`,
    style: placeOf(box),
    title: id,
    'aria-label': `${id}: ${labelOf(state)}`,
  };
  const content = (
    <>
      <span class={`mark solid ${state}`} />
      <strong>
        {label}
        {isMapped && <span class="muted"> [{instances === undefined ? ' ' : formatCount(instances)}]</span>}
      </strong>
      <small>{details.filter(Boolean).join(' · ')}</small>
    </>
  );
  return task ? (
    <a {...shared} href={selectionHref({ runId: run?.runId, taskId: id })} draggable={false}>
      {content}
    </a>
  ) : (
    <button {...shared} aria-expanded={false} onClick={() => folding.toggle(id)}>
      {content}
      <ChevronRight />
    </button>
  );
}

export function GroupFrame({ box, folding }: { box: Box; folding: Folding }): VNode {
  const { id, label, mapped } = box.node;
  return (
    <div class="graph-frame" style={placeOf(box)}>
      <button aria-expanded onClick={() => folding.toggle(id)}>
        <ChevronDown /> {label}
        {mapped && ' [ ]'}
      </button>
    </div>
  );
}

export function BlockFrame({ block }: { block: Block }): VNode {
  return (
    <div class="graph-frame" style={placeOf(block)}>
      <span>{formatCount(block.count)} at the same depth. Choose one to see its own edges.</span>
    </div>
  );
}

function placeOf({ x, y, width, height }: Rectangle): JSX.CSSProperties {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}
