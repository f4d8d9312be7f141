import { FilePlus2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { Highlighted } from '../ui/highlighted.js';
import { Empty } from '../ui/notice.js';

const EXAMPLE = `import { bash, dag } from 'dagtide';

dag('hello', { schedule: '@daily', startDate: '2026-01-01' }, () => {
  bash('greet', 'echo Hello');
});`;

export function FirstDag({ folder = 'dags' }: { folder?: string }): VNode {
  return (
    <div class="card">
      <Empty icon={FilePlus2} title="No DAGs yet">
        <p>
          Save this as <code>hello.ts</code> in <code>{folder}</code>, or put an Airflow DAG file there.
        </p>
        <pre class="code">
          <Highlighted text={EXAMPLE} language="typescript" />
        </pre>
        <p>
          Under <code>dagtide standalone</code> it appears here by itself. On a cluster, run{' '}
          <code>dagtide register</code>.
        </p>
      </Empty>
    </div>
  );
}
