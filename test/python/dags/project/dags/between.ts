import { asset, dag, operator } from 'dagtide';

dag('typescript_between', { schedule: asset('s3://shop/orders'), isPausedUponCreation: false }, () => {
  const outlets = [asset('totals')];
  operator(
    'total',
    async ({ ti }) => ({
      seen: await ti.xcomPull({ dagId: 'python_producer', runId: 'first', taskIds: 'export' }),
      nothing: null,
    }),
    { outlets },
  );
});
