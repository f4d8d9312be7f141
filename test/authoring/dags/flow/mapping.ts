import { bash, branch, chain, concat, context, dag, empty, group, operator, sh, shortCircuit } from 'dagtide';
import { SkipTask, task, zip, zipLongest } from 'dagtide';

const same = task('same', (value: unknown) => [value]);
const add = task('add', (a: number, b: number) => a + b);
const named = (taskId: string) => same.override({ taskId });

dag('mapping', () => {
  const numbers = operator('numbers', () => [1, 2, 3]);
  const manifest = operator('manifest', () => ({ batch: { files: ['a', 'b'] }, unused: [0] }));
  const files = manifest.get('batch').get('files');
  const plus10 = add.override({ taskId: 'fixed' }).partial(10).expand(numbers);

  named('literal').expand(['x', { from: numbers.get(0) }, null]);
  named('field').expand(files);
  add.override({ taskId: 'product' }).expand([10, 20], numbers);
  named('zip').expand(zip(numbers, files));
  named('longest').expand(zipLongest(files, numbers));
  named('concat').expand(concat(files, [true], plus10));
  named('transformed').expand(numbers.map((n) => `#${n}`));
  named('again').expand(plus10);
  named('whole')(zip(plus10, files).map(([n, file]) => `${file}${n}`));
  task('sum', (values: number[]) => values.reduce((sum, value) => sum + value))(plus10);
  task('index', (_file: string) => context().ti.mapIndex).expand(files);
});

dag('unmappable', () => {
  named('over_empty').expand(operator('none', () => [] as number[]));
  named('over_text').expand(operator('text', (): any => 'abc'));
  named('over_missing').expand(operator('object', () => ({}) as { files: string[] }).get('files'));
});

dag('mutation', { maxActiveTasks: 1 }, () => {
  const rows = operator('rows', () =>
    Array.from({ length: 3 }, () => ({ seen: [] as number[], pad: 'x'.repeat(9000) })),
  );
  const touch = task('touch', (literal: number[], whole: { seen: number[] }[], row: { seen: number[] }, n: number) => {
    const lists = [literal, whole[0]!.seen, row.seen];
    return lists.map((list) => list.push(n));
  });
  touch.partial([]).partial(rows).expand(rows, [1, 2]);
});

dag('mapped_group', () => {
  const items = operator('items', () => [{ n: 1 }, { n: 2 }, { n: 3 }, { n: 4 }]);
  const results = group.expand('each', items, (item) => {
    const double = task('double', (n: number) => {
      if (n === 2) throw new SkipTask();
      return { twice: n * 2 };
    })(item.get('n'));
    const [small, large] = [empty('small'), empty('large')];
    const pick = branch('pick', async ({ ti }) => ((await ti.xcomPull(item)).n < 4 ? small : large));
    chain(double, pick, [small, large]);
    group('inner', () => bash('say', sh`echo ${item.get('n')} ${double.get('twice')}`));
    shortCircuit('odd', async ({ ti }) => (await ti.xcomPull(item.get('n'))) % 2).before(empty('after_odd'));
    return double.get('twice');
  });
  same.override({ taskId: 'collect', triggerRule: 'none_failed' })(results);
  same.override({ taskId: 'over_group', triggerRule: 'none_failed' }).expand(results);
});

dag('branching', () => {
  const [chosen, other] = [group('chosen', () => chain(empty('a'), empty('b'))), group('other', () => empty('c'))];
  branch('by_id', () => 'chosen').before([chosen, other]);
  chain(
    branch('too_far', () => 'grandchild'),
    empty('child'),
    empty('grandchild'),
  );
  group('g', () => branch('unprefixed', () => 'next').before(empty('next')));
  const gate = shortCircuit('gate', () => 0, { ignoreDownstreamTriggerRules: false });
  gate.before([empty('work'), empty('tidy', { role: 'teardown' })]);
});
