import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { type Postgres, startPostgres } from '../../scripts/postgres.js';
import { errorsOf, holding, resultsOf } from '../authoring/run-views.js';
import { type Cluster, startCluster, statesOf } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { expectNoSecretIn } from '../support/secrets.js';

const SECRETS = { password: "p@ss w'rd/1" };

let cluster: Cluster;
let postgres: Postgres;
let admin: Client;
let run;
const rows = async (query: string) => (await admin.query(query)).rows;
beforeAll(async () => {
  postgres = await startPostgres();
  admin = new Client(postgres.url);
  await admin.connect();
  // From here on the server asks for a password.
  await rows(`alter role postgres password ${admin.escapeLiteral(SECRETS.password)}`);
  writeFileSync((await rows('show hba_file'))[0].hba_file, 'host all all 127.0.0.1/32 scram-sha-256\n');
  await rows('select pg_reload_conf()');
  const uriWith = (password: string) =>
    `${postgres.url.replace('@', `:${encodeURIComponent(password)}@`)}?options=-ctimezone%3DUTC`;
  process.env.AIRFLOW_CONN_DB = uriWith(SECRETS.password);
  process.env.AIRFLOW_CONN_DB_WRONG = uriWith('not-the-one');
  process.env.AIRFLOW_CONN_API = 'http://127.0.0.1';
  cluster = await startCluster({ dagsFolder: join(__dirname, 'dags/sql') });
  run = await cluster.run('queries', { logicalDate: '2026-01-31' });
});
afterAll(async () => {
  await cluster.close();
  await admin.end();
  await postgres.stop();
});

test('values are bound, and rows arrive unchanged', () => {
  expect(resultsOf(run)).toMatchObject({
    select: [{ note: "'); drop table kept; --", day: '2026-01-31' }],
    no_rows: [],
    types: [
      {
        count: 1,
        big: '9007199254740993',
        exact: '1.10',
        half: 0.5,
        nan: 'NaN',
        yes: true,
        nothing: null,
        at: '2026-01-31 06:00:00.123456+00',
        json: { a: [1] },
        list: ['a', null],
      },
    ],
  });
});

test('a task that fails commits nothing', async () => {
  expect(statesOf(run).autocommit).toBe('success');
  expect(await rows('select n from kept')).toEqual([{ n: 3 }]);
  expect(errorsOf(run)).toMatchObject({
    rolled_back: holding('division by zero (22012)'),
    repeated: holding('two columns of one name'),
    spliced: holding('must return query`...`'),
    wrong_password: holding('password authentication failed'),
    wrong_kind: holding('is of type http'),
  });
  await expectNoSecretIn(cluster, run, SECRETS);
});

test('a timeout ends the query on the server too', async () => {
  expect((await cluster.run('slow_query')).state).toBe('failed');
  const sleeping = "select pid from pg_stat_activity where query like 'select pg_sleep%' and state = 'active'";
  await eventually(async () => expect(await rows(sleeping)).toEqual([]), 10_000);
});
