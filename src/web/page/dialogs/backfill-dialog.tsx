import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BackfillPreview } from '../../api/backfills.js';
import type { ShownDag } from '../../api/dags.js';
import { formatCount, formatDate, plural } from '../data/format.js';
import { dagHref, navigate } from '../data/location.js';
import { change, dagPath } from '../data/request.js';
import { usePreview } from '../data/use-api.js';
import { Dialog } from '../ui/dialog.js';
import { Checkbox, Field, Input, JsonInput, Select } from '../ui/fields.js';
import { ErrorNotice } from '../ui/notice.js';
import { confJson } from './param-values.js';

const DAY_MS = 86_400_000;
const ACTIONS = { run: 'new run', rerun: 'runs again', skip: 'has a run, left alone' };

export function BackfillDialog({ dag: { dagId, timezone = 'UTC' } }: { dag: ShownDag }): VNode {
  const dayOf = (ago: number): string => new Date(Date.now() - ago * DAY_MS).toISOString().slice(0, 10);
  const [fromDate, setFromDate] = useState(`${dayOf(7)}T00:00`);
  const [toDate, setToDate] = useState(`${dayOf(0)}T23:59`);
  const [reprocessBehavior, setReprocess] = useState('none');
  const [limit, setLimit] = useState('');
  const [runBackwards, setBackwards] = useState(false);
  const [conf, setConf] = useState('');
  const path = `${dagPath(dagId)}/backfills`;
  const options = { fromDate, toDate, reprocessBehavior, runBackwards, maxActiveRuns: limit || undefined };
  const { data, error, isCurrent } = usePreview<BackfillPreview>(path, options);
  const starts = data ? data.counts.run + data.counts.rerun : 0;

  const start = async (): Promise<void> => {
    await change(path, `{"conf":${confJson([], new Map(), conf)},${JSON.stringify(options).slice(1)}`);
    navigate(dagHref(dagId, 'backfills'));
  };

  return (
    <Dialog
      title={`Backfill ${dagId}`}
      subtitle="Runs the DAG for each logical date in a range, whether or not it is paused."
      action={starts > 0 ? `Start ${plural(starts, 'run')}` : 'Start'}
      disabled={!isCurrent || starts === 0}
      onConfirm={start}
    >
      <div class="field-row">
        <Field label={`From (${timezone})`}>
          <Input type="datetime-local" required value={fromDate} onEdit={setFromDate} />
        </Field>
        <Field label={`To (${timezone})`}>
          <Input type="datetime-local" required value={toDate} onEdit={setToDate} />
        </Field>
      </div>
      <div class="field-row">
        <Field label="Dates that have a run">
          <Select
            value={reprocessBehavior}
            onEdit={setReprocess}
            options={[
              ['none', 'Leave alone'],
              ['failed', 'Run again if failed'],
              ['completed', 'Run again'],
            ]}
          />
        </Field>
        <Field label="Runs at a time">
          <Input type="number" min={1} placeholder="Default" value={limit} onEdit={setLimit} />
        </Field>
      </div>
      <Checkbox label="Newest date first" value={runBackwards} onEdit={setBackwards} />
      <details>
        <summary>Conf</summary>
        <Field label="Conf of the new runs">
          <JsonInput placeholder='{"name": "value"}' value={conf} onEdit={setConf} />
        </Field>
      </details>
      {data && <Dates {...data} />}
      <ErrorNotice error={error} />
    </Dialog>
  );
}

function Dates({ counts: { run, rerun, skip }, dates }: BackfillPreview): VNode {
  const total = run + rerun + skip;
  return (
    <section class="preview">
      <h3>
        {plural(total, 'date')}: {formatCount(run)} new, {formatCount(rerun)} again, {formatCount(skip)} left alone
      </h3>
      <ul tabIndex={0}>
        {dates.map(({ logicalDate, action }) => (
          <li class={action === 'skip' ? 'muted' : ''}>
            {formatDate(logicalDate)} <span class="muted">{ACTIONS[action]}</span>
          </li>
        ))}
        {total > dates.length && <li class="muted">and {formatCount(total - dates.length)} more</li>}
      </ul>
    </section>
  );
}
