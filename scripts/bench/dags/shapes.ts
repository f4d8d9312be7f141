// The benchmark's four shapes, once with plain tasks and once with inline ones. Each task adds 1 to a number.
import { dag, task } from 'dagtide';

const addOne = task('add_one', (number: number) => number + 1);
const total = task('total', (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 1));

for (const inline of [false, true]) {
  const kind = inline ? 'inline' : 'plain';
  for (const length of [3, 50]) {
    dag(`${kind}_chain${length}`, { defaultArgs: { inline } }, () => {
      let value = addOne(0);
      for (let made = 1; made < length; made++) value = addOne(value);
    });
  }
  dag(`${kind}_fan200`, { defaultArgs: { inline } }, () => {
    const first = addOne(0);
    total(Array.from({ length: 200 }, () => addOne(first)));
  });
}
