import type { VNode } from 'preact';
import type { GridRun } from '../../api/grid.js';
import { formatDate, formatTime } from '../data/format.js';
import { StateBadge } from '../ui/state-mark.js';
import { Duration } from '../ui/time.js';
import { selectionHref } from './selection.js';

export function RunsTable({ runs, chosenId }: { runs: GridRun[]; chosenId?: string }): VNode {
  return (
    <div class="scroller">
      <table class="table compact">
        <thead>
          <tr>
            <th>Logical date</th>
            <th>State</th>
            <th>Duration</th>
            <th class="wide-only">Started</th>
            <th class="wide-only">Run id</th>
          </tr>
        </thead>
        <tbody>
          {runs.toReversed().map((run) => (
            <tr key={run.runId} class={run.runId === chosenId ? 'chosen' : ''}>
              <th scope="row">
                <a class="row-link" href={selectionHref({ runId: run.runId })}>
                  {formatDate(run.logicalDate)}
                </a>
              </th>
              <td>
                <StateBadge state={run.state} />
              </td>
              <td>
                <Duration of={run} />
              </td>
              <td class="wide-only">{formatTime(run.startDate)}</td>
              <td class="muted wide-only">{run.runId}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
