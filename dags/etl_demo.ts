import { bash, chain, dag, operator, sh } from 'dagtide';

export default dag(
  'etl_demo',
  {
    description: 'Extract, transform and load, once a day',
    schedule: '@daily',
    startDate: '2026-01-01',
    catchup: false,
    isPausedUponCreation: false,
    tags: ['example'],
    defaultArgs: { owner: 'data', retries: 2, retryDelay: '5m' },
  },
  () => {
    const extract = bash('extract', ({ ds }) => sh`echo "Extracting ${ds}"`);
    const transform = operator('transform', ({ ds }) => {
      console.log(`Transforming ${ds}`);
      return 'done';
    });
    const load = bash('load', ({ ds }) => sh`echo "Loading ${ds}"`);

    chain(extract, transform, load);
  },
);
