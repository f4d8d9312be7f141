import { Workspace } from '../support/cli.js';
import { eventually } from '../support/eventually.js';

const workspace = new Workspace({
  'dags/many.ts': `import { dag, empty } from 'dagtide';
    for (let n = 100; n < 220; n++) dag('d' + n, { schedule: '@yearly', startDate: '2999-01-01' }, () => void empty('e'));
    dag('manual', { schedule: null }, () => void empty('e'));`,
});
afterAll(() => workspace.close());

test('a long listing says which DAGs are paused, whether few are or most', async () => {
  const expectIds = (paused: boolean, ids: string[]) =>
    eventually(async () => {
      const dags = await workspace.json(['dags', 'list']);
      expect(dags).toHaveLength(121);
      expect(dags.filter((dag: any) => dag.paused === paused).map((dag: any) => dag.dagId)).toEqual(ids);
    });
  await workspace.standalone();
  await expectIds(false, ['manual']);
  await workspace.json(['dags', 'unpause', 'd150']);
  await expectIds(false, ['d150', 'manual']);
  await workspace.json(['dags', 'unpause', 'd1..|d2.[^9]', '--treat-dag-id-as-regex', '--yes']);
  await expectIds(true, ['d209', 'd219']);
});
