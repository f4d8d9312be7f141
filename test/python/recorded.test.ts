import { statSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { recorded } from '../engine/recorded.js';
import { fixtureFolder, useCluster } from './support/python-cluster.js';

const cluster = useCluster(() => ({ dagsFolder: fixtureFolder('recorded') }));

function fieldOf(tasks: Record<string, any>, field: 'state' | 'tries') {
  const valueOf = (task: any) => task.instances?.map((instance: any) => instance[field]) ?? task[field];
  return Object.fromEntries(Object.entries(tasks).map(([id, task]) => [id, valueOf(task)]));
}

/** The cases run side by side, ahead of the tests that look at them. */
function runAhead(cases: any[], optionsOf: (each: any) => object = () => ({})) {
  const runs = new Map<string, ReturnType<typeof cluster.run>>();
  beforeAll(() => {
    const limit = pLimit(4);
    for (const each of cases) runs.set(each.id, limit(cluster.run, each.id, optionsOf(each)));
  });
  afterAll(() => Promise.allSettled(runs.values()));
  return runs;
}

test('both files load', () => expect(cluster.catalog.errors()).toEqual([]));

describe('graphs', () => {
  const cases = recorded('graphs');
  const runs = runAhead(cases);

  test.each(cases)('$id', async ({ id, expect: expected }) => {
    const { state, tasks } = await runs.get(id)!;
    expect({ run: state, tasks: fieldOf(tasks, 'state'), tries: fieldOf(tasks, 'tries') }).toEqual(expected);
  });
});

describe('bash, timeouts and sensors', () => {
  const cases = recorded('tasks').filter(({ kind }) => ['bash', 'timeout', 'sensor'].includes(kind));
  const runs = runAhead(cases, ({ id, context }) => ({
    conf: { pokes: join(cluster.scratch, id) },
    runId: context?.runId,
    logicalDate: context?.logicalDate,
  }));

  test.each(cases)('$id', async ({ id, expect: { pokeCount, ...expected } }) => {
    const { tasks, xcoms } = await runs.get(id)!;
    expect({ state: tasks.t!.state, tries: tasks.t!.tries, xcom: xcoms.t ?? {} }).toEqual(expected);
    if (pokeCount) expect(statSync(join(cluster.scratch, id)).size).toBe(pokeCount);
  });
});

describe('xcom_pull', () => {
  const cases = recorded('tasks').filter(({ kind }) => kind === 'xcom');
  const runs = runAhead(cases);

  test.each(cases)('$id', async ({ id, expect: { stored: _stored, ...expected } }) => {
    const { tasks, xcoms } = await runs.get(id)!;
    expect({ ...xcoms.puller?.return_value, tasks: fieldOf(tasks, 'state') }).toEqual(expected);
  });
});
