import { asset, dag, operator, task } from 'dagtide';

const orders = asset('warehouse://orders');

const fetchOrders = task('fetch_orders', (region: string) => ({ region, count: region.length * 10 }), { retries: 2 });

// Succeeding records an event on the asset, and the event starts the report.
const store = task('store', (batches: { count: number }[]) => batches.reduce((sum, { count }) => sum + count, 0), {
  outlets: [orders],
});

dag('orders_load', { description: 'Load each region, then announce the table', tags: ['example'] }, () => {
  store(fetchOrders.expand(['emea', 'apac', 'americas']));
});

dag('orders_report', { description: 'Runs when the orders are loaded', schedule: orders, tags: ['example'] }, () => {
  operator('summarise', async ({ triggeringAssetEvents, ti }) => {
    const source = triggeringAssetEvents.at(-1)?.source;
    if (!source) return 'No new orders';
    const stored = await ti.xcomPull<number>({ dagId: source.dagId, runId: source.runId, taskIds: source.taskId });
    return `${stored} orders`;
  });
});
