// Shapes that the interpreter was not tuned on.
import { bash, chain, dag, operator, task, type Task } from 'dagtide';

const range = task('range', (length: number) => Array.from({ length }, (_, index) => index));
const sum = task('sum', (numbers: number[]) => numbers.reduce((all, number) => all + number, 0));

const maps = {
  map_2000: [2000, {}],
  map_20000: [20_000, {}],
  map_20000_inline: [20_000, { inline: true }],
  map_20000_batched: [20_000, { batchSize: 500 }],
} as const;
for (const [dagId, [length, options]] of Object.entries(maps)) {
  dag(dagId, {}, () => {
    sum(task('double', (number: number) => number * 2, options).expand(range(length)));
  });
}

dag('layered_1000', {}, () => {
  let seed = 7;
  const randomBelow = (bound: number): number => (seed = (seed * 48_271) % 2_147_483_647) % bound;
  let above: Task[] = [];
  for (let layer = 0; layer < 25; layer++) {
    const parents = above;
    above = Array.from({ length: 40 }, (_, place) => {
      const made = operator(`task_${layer}_${place}`, () => place);
      if (layer > 0) made.after([0, 1, 2].map(() => parents[randomBelow(parents.length)]!));
      return made;
    });
  }
});

dag('bash_50', {}, () => {
  chain(...Array.from({ length: 50 }, (_, index) => bash(`echo_${index}`, 'echo done')));
});

dag('xcom_50mb', {}, () => {
  task('measure', (text: string) => text.length)(task('produce', () => 'x'.repeat(50e6))());
});

dag('xcom_1000x100kb', {}, () => {
  const texts = task('produce', (index: number) => String(index).padEnd(100_000, '.')).expand(range(1000));
  task('measure', (all: string[]) => all.length)(texts);
});
