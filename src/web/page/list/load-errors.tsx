import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LoadError } from '../../../spec/dag-description.js';
import { plural } from '../data/format.js';
import { Notice } from '../ui/notice.js';

const SHOWN_AT_FIRST = 3;

export function LoadErrors({ errors }: { errors: LoadError[] }): VNode | null {
  const [showsAll, setShowsAll] = useState(false);
  if (errors.length === 0) return null;
  const shown = showsAll ? errors : errors.slice(0, SHOWN_AT_FIRST);
  return (
    <Notice tone="error" title={`${plural(new Set(errors.map(({ file }) => file)).size, 'file')} failed to load`}>
      <ul class="load-errors">
        {shown.map(({ file, line, message }) => (
          <li>
            <code>{line === undefined ? file : `${file}:${line}`}</code>
            <pre>{message}</pre>
          </li>
        ))}
      </ul>
      {shown.length < errors.length && (
        <button class="link" onClick={() => setShowsAll(true)}>
          Show all {plural(errors.length, 'error')}
        </button>
      )}
    </Notice>
  );
}
