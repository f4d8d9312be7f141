import type { VNode } from 'preact';
import type { Health } from '../../api/cluster.js';
import type { Answer } from '../data/use-api.js';
import { Notice, Sentence } from '../ui/notice.js';

export function HealthBanner({ data, error }: Answer<Health>): VNode {
  return (
    <div class="banner">
      {error ? (
        <Notice tone="error" title={error.code === 'unavailable' ? 'Temporal is down' : 'Not connected'}>
          <Sentence text={`${error.message} What you see may be out of date; the page reconnects by itself.`} />
        </Notice>
      ) : (
        data?.worker === false && (
          <Notice tone="warning" title="No worker is running">
            <Sentence
              text={`Runs wait until one polls the task queue "${data.taskQueue}". Start one with \`dagtide worker\`.`}
            />
          </Notice>
        )
      )}
    </div>
  );
}
