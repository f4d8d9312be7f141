import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { bash, dag, fileSensor, group, param, sh, task } from 'dagtide';

const countRows = task('count_rows', async (path: string) => {
  const lines = (await readFile(path, 'utf8')).split('\n').filter((line) => line.trim() !== '');
  return { file: basename(path), rows: Math.max(lines.length - 1, 0) };
});

const total = task('total', (counts: { rows: number }[]) => counts.reduce((sum, { rows }) => sum + rows, 0));

export default dag(
  'file_ingest',
  {
    description: 'Wait for CSV files, then check and count each one side by side',
    tags: ['example'],
    params: { pattern: param({ type: 'string', default: 'inbox/*.csv', description: 'The files to wait for' }) },
  },
  ({ params }) => {
    const files = fileSensor('arrived', params.pattern, { pokeInterval: '10s', timeout: '1h' });

    const counts = group.expand('file', files, (path) =>
      countRows(path).after(bash('check_header', sh`head -n 1 ${path} | grep -q ,`)),
    );

    total(counts);
  },
);
