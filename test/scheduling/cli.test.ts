import { Workspace } from '../support/cli.js';
import { startCluster, type Cluster } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { behind, dagFile, day } from '../support/scheduling.js';

let cluster: Cluster;
let user: Workspace;
beforeAll(async () => {
  const dags = dagFile({
    orders: behind(3, 'isPausedUponCreation: true'),
    berlin: "schedule: '0 6 * * *', timezone: 'Europe/Berlin', startDate: '2090-03-25', isPausedUponCreation: true",
    report: "schedule: asset('s3://lake/orders')",
  });
  cluster = await startCluster({ files: { 'all.ts': dags } });
  const { temporal, store, dagsFolder } = cluster.project.settings;
  user = new Workspace(
    {},
    { TEMPORAL_ADDRESS: temporal.address, DAGTIDE_STORE: store, DAGTIDE_DAGS_FOLDER: dagsFolder },
  );
});
afterAll(async () => {
  await user.close();
  await cluster.close();
});

test('register says what it did, and fails for a broken file without dropping the rest', async () => {
  const first = await user.run(['register']);
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/orders +created +paused.*\n(.|\n)*3 created\./),
  });
  cluster.write('broken.ts', 'const = ;');
  const second = await user.run(['register', '-o', 'json']);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('broken.ts:1') });
  expect(JSON.parse(second.stdout).dags.map(({ action }: any) => action)).toEqual(Array(3).fill('unchanged'));
});

test('next-execution shows the logical date, interval and start side by side', async () => {
  const { stdout, stderr } = await user.run(['dags', 'next-execution', 'berlin', '-n', '2']);
  expect(stdout.split('\n')[2]!.split(/ +/)).toEqual([
    '2090-03-25T05:00:00Z',
    '2090-03-25T05:00:00Z',
    '2090-03-26T04:00:00Z',
    '2090-03-26T04:00:00Z',
    '2090-03-26T06:00:00+02:00',
  ]);
  expect(stderr).toContain('berlin is paused');
});

test('a backfill is previewed, run to its end and listed', async () => {
  const create = ['backfill', 'create', '--dag-id', 'orders', '--from-date', '2024-01-01', '--to-date', '2024-01-02'];
  expect(await user.json([...create, '--dry-run'])).toMatchObject([
    { logicalDate: day(1), action: 'run' },
    { action: 'run' },
  ]);
  const { code, stdout } = await user.run(create);
  expect([code, stdout]).toEqual([0, expect.stringContaining('2 succeeded, 0 failed')]);
  expect(await user.json(['backfill', 'list'])).toMatchObject([{ dagId: 'orders', state: 'success', total: 2 }]);
  expect((await user.run([...create, '--from-date', 'yesterday'])).code).toBe(2);
});

test('unpause says how many runs are due, and pause takes a pattern', async () => {
  expect((await user.run(['dags', 'unpause', 'orders'])).stdout).toBe(
    `orders is unpaused. 1 run is due, for ${day(3)}.\n`,
  );
  const results = await user.json(['dags', 'pause', '^(orders|berlin)$', '--treat-dag-id-as-regex', '--yes']);
  expect(results).toMatchObject([
    { dagId: 'berlin', wasPaused: true },
    { dagId: 'orders', wasPaused: false },
  ]);
  expect((await user.run(['dags', 'details', 'orders'])).stdout).toMatch(/^paused +true$/m);
  expect(await user.run(['dags', 'pause', 'order'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "orders"?'),
  });
});

test('an emitted event starts its consumer', async () => {
  expect((await user.run(['assets', 'emit', 's3://lake/orders', '--extra', '{"rows":3}'])).stdout).toContain(
    'It counts for report.',
  );
  expect(await user.json(['assets', 'list'])).toMatchObject([{ consumers: ['report'], events: 1 }]);
  await eventually(async () => {
    const query = "WorkflowType = 'report' AND ExecutionStatus = 'Completed'";
    expect((await cluster.project.temporal.workflow.count(query)).count).toBe(1);
  });
});

test("a first standalone runs etl_demo's latest interval by itself", async () => {
  const fresh = new Workspace({}, { DAGTIDE_DAGS_FOLDER: `${__dirname}/../../dags` });
  try {
    await (await fresh.standalone()).waitFor(/etl_demo.*scheduled__.*success/);
    const [run, ...others] = await fresh.json(['dags', 'list-runs', 'etl_demo']);
    expect(Date.now() - Date.parse(run.logicalDate)).toBeLessThan(2 * 86_400_000 + 60_000);
    expect(others).toEqual([]);
  } finally {
    await fresh.close();
  }
});
