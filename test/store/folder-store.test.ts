import { statSync } from 'node:fs';
import fc from 'fast-check';
import { checkedKey, keySegment, logKey, runLogKey } from '../../src/store/keys.js';
import { openStore } from '../../src/store/open-store.js';
import { Workspace } from '../support/cli.js';
import { describeStoreContract } from './store-contract.js';

const workspace = new Workspace();
const open = () => openStore(workspace.path('store'));
afterAll(() => workspace.close());

describeStoreContract(open);

test('only the owner can read what is stored', async () => {
  await open().write('private/file', 'x');
  const modes = ['store', 'store/private', 'store/private/file'].map(
    (name) => statSync(workspace.path(name)).mode & 0o077,
  );
  expect(modes).toEqual([0, 0, 0]);
});

test('any id gives one short key part, which no other id gives even where case is ignored', () => {
  const id = fc.oneof(fc.string({ unit: 'binary', maxLength: 300 }), fc.stringMatching(/^[aA./~]{0,3}$/));
  fc.assert(
    fc.property(id, id, (a, b) => {
      expect(checkedKey(keySegment(a))).toMatch(/^[a-z\d_.~-]{1,80}$/);
      expect(keySegment(a) === keySegment(b)).toBe(a === b);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('each instance and try has a log of its own', () => {
  const run = { dagId: 'd', storeId: 's' };
  const keys = [
    logKey(run, 'run', undefined, 1),
    logKey(run, 'run', 0, 1),
    logKey(run, 'run', 0, 2),
    logKey(run, 'run,map=0', undefined, 1),
    runLogKey(run),
  ];
  expect(new Set(keys).size).toBe(5);
});
