import { asset, bash, chain, context, dag, every, operator, sensor, task, triggerDag } from 'dagtide';
import { note, noteCallback, shellWork, work } from './journal';

const defaultArgs = { retries: 20, retryDelay: '100ms' } as const;
const live = { catchup: true, isPausedUponCreation: false, defaultArgs };
const published = asset('chaos://published');

const list = task('list', async () => (await work(200), [1, 2, 3, 4]));
const square = task('square', async (n: number) => (await work(400), n * n));
const sum = task('sum', async (all: number[]) => (await work(), all.reduce((a, b) => a + b)));

dag('catchup', { ...live, schedule: every('1h'), startDate: '2020-01-01', maxActiveRuns: 4 }, () => {
  const squares = square.override({ batchSize: 2 }).expand(list());
  chain(
    sum(squares),
    operator('once', async ({ ti }) => (await work(600), ti.xcomPull<number>('sum')), {
      retries: 0,
      onFailureCallback: noteCallback,
    }),
    operator('publish', () => work(), { outlets: [published], triggerRule: 'all_done' }),
  );
});

dag('ticking', { ...live, schedule: every('5s'), startDate: process.env.CHAOS_START }, () => {
  operator('tick', () => work(200));
});

dag('ordered', { ...live, schedule: every('1h'), startDate: '2020-01-01', maxActiveRuns: 3 }, () => {
  operator('in_order', () => work(1500), { dependsOnPast: true });
});

dag('consumer', { schedule: published, isPausedUponCreation: false, defaultArgs }, () => {
  operator('consume', ({ triggeringAssetEvents }) => triggeringAssetEvents.map(({ source }) => source!.runId));
});

dag('mixed', { defaultArgs, onSuccessCallback: noteCallback, onFailureCallback: noteCallback }, () => {
  const quick = task('quick', (n: number) => n + 1, { inline: true });
  operator('pooled', () => work(400), { pool: 'narrow' });
  operator('once', () => work(1200), { retries: 0, onFailureCallback: noteCallback });
  chain(
    bash('shell', () => shellWork(1)),
    operator('flaky', async ({ ti }) => {
      await work();
      if (ti.tryNumber === 1) throw new Error('As planned.');
    }),
    quick(quick(1)),
  );
});

dag('parent', { defaultArgs }, () => {
  sensor('soon', ({ runAfter }) => Date.now() > runAfter.getTime() + 2000, { pokeInterval: '1s' }).before(
    triggerDag('start', 'child', {
      conf: () => ({ parent: context().runId, sentAt: Date.now() }),
      waitForCompletion: true,
      pokeInterval: '3s',
    }),
  );
});

dag('child', { defaultArgs }, () => {
  operator('greet', ({ conf }) => (note('child of', context(), conf.parent), work(300)));
});
