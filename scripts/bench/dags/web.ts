import { bash, chain, dag, empty } from 'dagtide';

for (let n = 0; n < 998; n++) {
  const options = { schedule: `${n % 60} ${n % 24} * * *`, startDate: '2026-01-01', tags: [`team_${n % 20}`] };
  dag(`pipeline_${String(n).padStart(3, '0')}`, options, () => {
    chain(empty('extract'), empty('transform'), empty('load'));
  });
}

dag('grid', {}, () => {
  for (let n = 0; n < 50; n++) chain(...['extract', 'check', 'transform', 'load'].map((step) => empty(`${step}_${n}`)));
});

dag('loud', {}, () => {
  bash(
    'print',
    'head -c 100000000 < <(yes "INFO one of the many lines that make a log of 100 MB"); echo; echo the last line',
  );
});
