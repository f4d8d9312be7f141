import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ShownSource } from '../../api/dags.js';
import { dagPath } from '../data/request.js';
import { useApi } from '../data/use-api.js';
import { Highlighted } from '../ui/highlighted.js';
import { Pending } from '../ui/notice.js';

export function SourceView({ dagId }: { dagId: string }): VNode {
  const { data, error } = useApi<ShownSource>(`${dagPath(dagId)}/source`, 3000);
  return data ? <Source {...data} /> : <Pending what="the source" error={error} />;
}

function Source({ file, line, language, text }: ShownSource): VNode {
  const declaration = useRef<HTMLElement>(null);
  const lines = text
    .replace(/^\uFEFF/, '')
    .trimEnd()
    .split(/\r\n?|\n/);
  useLayoutEffect(() => void declaration.current?.scrollIntoView({ block: 'center', inline: 'start' }), []);
  return (
    <div class="scroller" tabIndex={0} role="region" aria-label={file}>
      <div class="source">
        {line !== undefined && <i class="declaration" ref={declaration} style={{ '--line': line - 1 }} />}
        <pre class="line-numbers" aria-hidden="true">
          {lines.map((_, at) => at + 1).join('\n')}
        </pre>
        <pre>
          <Highlighted text={lines.join('\n')} language={language} />
        </pre>
      </div>
    </div>
  );
}
