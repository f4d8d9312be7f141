import { runDag } from 'dagtide/testing';
import { statesOf } from '../support/cluster.js';
import { fixtureFolder } from './support/python-cluster.js';

test("Python's timers and sensor timeouts go by the job's clock, so runDag skips them", async () => {
  const run = await runDag('slow', { dagsFolder: fixtureFolder('slow') });
  expect(statesOf(run)).toEqual({ week: 'success', day: 'success', never: 'skipped' });
  expect(run.logs.never!.match(/Poking/g)).toHaveLength(4);
});
