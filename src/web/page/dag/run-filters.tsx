import { ChevronLeft, ChevronsRight } from 'lucide-preact';
import type { VNode } from 'preact';
import type { GridRun } from '../../api/grid.js';
import { formatDate } from '../data/format.js';
import { here, navigate, queryValue } from '../data/location.js';
import { Select } from '../ui/fields.js';
import { RUN_COUNTS, runCount } from './use-runs.js';

const RUN_STATES = [
  ['', 'Any state'],
  ['failed', 'Failed'],
  ['running', 'Running'],
  ['queued', 'Queued'],
  ['success', 'Succeeded'],
] as const;

export function RunFilters({ runs }: { runs: GridRun[] }): VNode {
  const to = queryValue('to');
  const showOlder = (): void => {
    const oldest = Math.min(...runs.map(({ logicalDate }) => Date.parse(logicalDate)));
    navigate(here({ to: new Date(oldest - 1).toISOString() }));
  };
  return (
    <>
      <Select
        label="Number of runs"
        value={String(runCount())}
        options={[...new Set([...RUN_COUNTS, runCount()])].map((count) => [String(count), `${count} runs`])}
        onEdit={(count) => navigate(here({ runs: count }))}
      />
      <Select<string>
        label="Run state"
        value={queryValue('state') ?? ''}
        options={[...RUN_STATES]}
        onEdit={(state) => navigate(here({ state }))}
      />
      {runs.length >= runCount() && (
        <button class="button" onClick={showOlder}>
          <ChevronLeft /> Older
        </button>
      )}
      {to && (
        <a
          class="button"
          href={here({ to: '' })}
          title={runs[0] && `Showing runs up to ${formatDate(runs.at(-1)!.logicalDate)}`}
        >
          Latest <ChevronsRight />
        </a>
      )}
    </>
  );
}
