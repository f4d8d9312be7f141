import { chain, dag, operator, query, sql } from 'dagtide';

const options = { connId: 'db' };
const table = query.identifier('odd "name"');

dag('queries', () => {
  const note = operator('note', () => "'); drop table kept; --");
  const create = sql(
    'create',
    [query`create table ${table} (note text, day date)`, 'create table kept (n int); select 1'],
    options,
  );
  const insert = sql('insert', ({ ds }) => query`insert into ${table} values (${note}, ${ds})`, options).after([
    note,
    create,
  ]);
  chain(insert, sql('select', query`select * from ${table} where note = ${note} and 2 = any(${[1, 2]})`, options));

  create.before([
    sql('rolled_back', ['insert into kept values (1)', 'select 1 / 0'], options),
    sql('repeated', ['insert into kept values (2)', 'select 1 as a, 2 as a'], options),
    sql('autocommit', ['insert into kept values (3)', 'vacuum kept'], { ...options, autocommit: true }),
  ]);
  sql(
    'types',
    `select 0; select count(*), 9007199254740993 as big, 1.10 as exact, 0.5::float8 as half, 'NaN'::float8 as nan, true as yes,
      timestamptz '2026-01-31 06:00:00.123456Z' as at, '{"a": [1]}'::jsonb as json, array['a', null] as list, null as nothing`,
    options,
  );
  sql('no_rows', 'select 1; select 2 where false', options);
  sql('spliced', (() => 'select 1') as any, options);
  sql('wrong_password', 'select 1', { connId: 'db_wrong' });
  sql('wrong_kind', 'select 1', { connId: 'api' });
});

dag('slow_query', () => void sql('sleep', 'select pg_sleep(300)', { ...options, executionTimeout: '1500ms' }));
