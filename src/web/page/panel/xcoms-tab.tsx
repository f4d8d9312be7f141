import { PackageOpen } from 'lucide-preact';
import type { VNode } from 'preact';
import type { ShownTask, XComList } from '../../api/tasks.js';
import { withQuery } from '../data/location.js';
import { useApi } from '../data/use-api.js';
import { Empty, Pending } from '../ui/notice.js';
import { pageOffset, Pager } from '../ui/pager.js';
import { Value } from './value.js';

const PAGE_SIZE = 20;

export function XComsTab({ path, task: { mapIndex } }: { path: string; task: ShownTask }): VNode {
  const query = { mapIndex, offset: pageOffset(PAGE_SIZE), limit: PAGE_SIZE };
  const { data, error } = useApi<XComList>(withQuery(`${path}/xcoms`, query), 3000);
  if (!data) return <Pending what="the XComs" error={error} />;
  if (data.total === 0) {
    return (
      <Empty icon={PackageOpen} title="No XComs">
        <p>What the task returns or pushes shows here.</p>
      </Empty>
    );
  }
  return (
    <div class="panel-body">
      {data.xcoms.map(({ key, ...value }) => (
        <Value key={key} name={key} value={value} />
      ))}
      <Pager size={PAGE_SIZE} total={data.total} />
    </div>
  );
}
