import { statSync } from 'node:fs';
import { openStore } from '../../src/store/open-store.js';
import { storedConnections } from '../../src/store/connections.js';
import { storedVariables } from '../../src/store/variables.js';
import { Workspace } from '../support/cli.js';

let workspace: Workspace;
beforeEach(() => void (workspace = new Workspace()));
afterEach(() => workspace.close());

const dagtide = (...args: string[]) => workspace.run(args);
const variables = (store = '.dagtide/store') => storedVariables.list(openStore(workspace.path(store)));
const connections = (store = '.dagtide/store') => storedConnections.list(openStore(workspace.path(store)));

describe('variables', () => {
  test('set, get, list and delete work with no server', async () => {
    await dagtide('variables', 'set', 'khóa', 'giá trị', '--description', 'why');
    await workspace.run(['variables', 'set', 'khóa', '-'], { input: 'two\r\nlines\n' });
    expect(await dagtide('variables', 'get', 'khóa')).toEqual({ code: 0, stdout: 'two\r\nlines\n', stderr: '' });
    expect(await workspace.json(['variables', 'list'])).toEqual([{ key: 'khóa', description: 'why', source: 'store' }]);
    expect((await dagtide('variables', 'delete', 'khóa')).code).toBe(0);
    expect(await dagtide('variables', 'get', 'khóa')).toMatchObject({ code: 1, stdout: '' });
    expect((await dagtide('variables', 'get', 'khóa', '-d', 'none')).stdout).toBe('none\n');
  });

  test('one in .env wins over the store, and setting it says so', async () => {
    workspace.write('.env', 'AIRFLOW_VAR_REGION=eu\r\n');
    expect((await dagtide('variables', 'set', 'region', 'us')).stderr).toContain('AIRFLOW_VAR_REGION is set');
    expect((await dagtide('variables', 'get', 'region')).stdout).toBe('eu\n');
  });

  test("Airflow's export is imported exactly, and ours reads back the same", async () => {
    workspace.write(
      'v.json',
      '\ufeff{"id": 12345678901234567890,\r\n"n": {"value": 1.0, "description": "d"}, "o": {"value": 1, "unit": "s"}, "s": "text", "__proto__": ""}',
    );
    expect((await dagtide('variables', 'import', 'v.json')).stdout).toBe('Imported 5 variables.\n');
    expect(await variables()).toEqual([
      { key: '__proto__', value: '' },
      { key: 'id', value: '12345678901234567890' },
      { key: 'n', value: '1.0', description: 'd' },
      { key: 'o', value: '{"value": 1, "unit": "s"}' },
      { key: 's', value: 'text' },
    ]);
    await dagtide('variables', 'export', 'out.json');
    expect(statSync(workspace.path('out.json')).mode & 0o077).toBe(0);
    await dagtide('variables', 'import', 'out.json', '--store', 'other');
    expect(await variables('other')).toEqual(await variables());
  });

  test('YAML and env files keep values as they are spelled', async () => {
    workspace.write('v.yml', 'pin: 0123\nversion: 1.10\ncountry: no\nlist: [1.0, a]\n');
    workspace.write('v.env', 'note=see #12\n');
    await Promise.all([dagtide('variables', 'import', 'v.yml'), dagtide('variables', 'import', 'v.env')]);
    expect((await variables()).map(({ value }) => value)).toEqual(['no', '[1.0, "a"]', 'see #12', '0123', '1.10']);
  });

  test('a file with a mistake, or with a key that may not be replaced, changes nothing', async () => {
    await dagtide('variables', 'set', 'a', 'old');
    const attempt = (input: string, ...flags: string[]) =>
      workspace.run(['variables', 'import', '-', ...flags], { input });
    expect(await attempt('{"b": 1,\n"c": hunter2}')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('line 2, column 6'),
    });
    expect(await attempt('{"b": 1, "": 2}')).toMatchObject({ code: 2 });
    expect(await attempt('{"b": 1, "a": 2}', '-a', 'fail')).toMatchObject({ code: 1 });
    expect(await variables()).toEqual([{ key: 'a', value: 'old' }]);
    await attempt('{"b": 1, "a": 2}', '-a', 'skip');
    expect((await variables()).map(({ value }) => value)).toEqual(['old', '1']);
  });
});

describe('connections', () => {
  const db = {
    connId: 'db',
    connType: 'postgres',
    host: 'h',
    port: 5432,
    login: 'me',
    password: '0123',
    extra: '{"token": "t #1"}',
  };

  test('add refuses to replace, set replaces, and only get shows secrets', async () => {
    await dagtide('connections', 'add', 'db', '--conn-type', 'http', '--conn-host', 'first');
    expect((await dagtide('connections', 'add', 'db', '--conn-uri', 'http://second')).code).toBe(1);
    await dagtide('connections', 'set', 'db', '--conn-uri', 'postgres://me:0123@h:5432', '--conn-extra', db.extra);
    expect(await workspace.json(['connections', 'get', 'db'])).toMatchObject([db]);
    const listed = await workspace.json(['connections', 'list'], { env: { AIRFLOW_CONN_API: 'http://:hunter2@api' } });
    expect(listed).toEqual([
      { connId: 'api', connType: 'http', host: 'api', password: '***', source: 'environment' },
      { ...db, password: '***', extra: '***', source: 'store' },
    ]);
    await dagtide('connections', 'delete', 'db');
    expect(await connections()).toEqual([]);
  });

  test.each([['c.json'], ['c.yaml'], ['c.env'], ['c.env', '--serialization-format', 'json']])(
    'survive export and import as %s %s',
    async (...target) => {
      const { connId, connType, ...fields } = db;
      await workspace.run(['connections', 'import', '-'], {
        input: JSON.stringify({ [connId]: { conn_type: connType, schema: null, ...fields } }),
      });
      await dagtide('connections', 'export', ...target);
      await dagtide('connections', 'import', target[0]!, '--store', 'other');
      expect(await connections('other')).toEqual([db]);
    },
  );

  test('import keeps what exists unless told to overwrite', async () => {
    await dagtide('connections', 'add', 'db', '--conn-json', '{"conn_type": "http", "host": "old"}');
    workspace.write('c.yaml', 'base: &base\n  conn_type: http\n  host: new\ndb:\n  <<: *base\n  port: 80\n');
    expect((await dagtide('connections', 'import', 'c.yaml')).stderr).toContain('--overwrite');
    expect((await connections())[1]).toMatchObject({ host: 'old' });
    await dagtide('connections', 'import', 'c.yaml', '--overwrite');
    expect((await connections())[1]).toEqual({ connId: 'db', connType: 'http', host: 'new', port: 80 });
  });
});
