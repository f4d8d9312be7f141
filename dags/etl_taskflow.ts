import { dag, task } from 'dagtide';

const extract = task('extract', () => ({ rows: 100 }));
const transform = task('transform', (rows: number) => rows * 2);
const load = task('load', (rows: number) => console.log(`Loaded ${rows} rows`));

// Passing one task's result to another gives the edge, and checks the type.
export default dag('etl_taskflow', { description: 'Edges that follow the data', tags: ['example'] }, () => {
  load(transform(extract().get('rows')));
});
