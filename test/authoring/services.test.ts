import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { setVariable } from '../../src/store/variables.js';
import { type Cluster, startCluster } from '../support/cluster.js';
import { expectNoSecretIn } from '../support/secrets.js';
import { errorsOf, holding, resultsOf } from './run-views.js';

const SECRETS = { password: "p@ss w'rd/1", apiKey: 'key-5f1c2', token: "tok'en-9a7b3" };

const answer: RequestListener = async (request, response) => {
  const { method, url, headers } = request;
  const { pathname, searchParams } = new URL(`http://127.0.0.1${url}`);
  if (pathname === '/v1/hang') return;
  if (pathname === '/v1/broken') response.writeHead(503).end('try later');
  else if (pathname === '/v1/redirect') response.writeHead(302, { location: searchParams.get('to')! }).end();
  else if (pathname === '/v1/latin') {
    response.writeHead(200, { 'content-type': 'text/plain; charset=iso-8859-1' }).end(Buffer.from('café', 'latin1'));
  } else {
    const credentials = [
      headers.authorization === `Basic ${Buffer.from(`robot:${SECRETS.password}`).toString('base64')}`,
      headers['x-api-key'] === SECRETS.apiKey,
    ];
    const [type, tryNumber, setting] = [headers['content-type'], headers['x-try'], headers.timeout];
    response.end(JSON.stringify({ method, url, type, tryNumber, setting, credentials, body: await text(request) }));
  }
};

const [api, other] = [createServer(answer), createServer(answer)];
const mail: { to: string[]; message: string }[] = [];
const smtp = new SMTPServer({
  disabledCommands: ['AUTH', 'STARTTLS'],
  disableReverseLookup: true,
  onData: (stream, { envelope }, done) =>
    void text(stream).then((message) => {
      mail.push({ to: envelope.rcptTo.map(({ address }) => address), message });
      done();
    }),
});
const portOf = (server) => (server.address() as AddressInfo).port;

let cluster: Cluster;
beforeAll(async () => {
  await Promise.all([api, other, smtp.server].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const login = `robot:${encodeURIComponent(SECRETS.password)}`;
  Object.assign(process.env, {
    AIRFLOW_CONN_API: `http://${login}@127.0.0.1:${portOf(api)}/v1?X-Api-Key=${SECRETS.apiKey}&timeout=5`,
    AIRFLOW_CONN_SMTP_DEFAULT: JSON.stringify({ conn_type: 'smtp', host: '127.0.0.1', port: portOf(smtp.server) }),
    AIRFLOW_VAR_REGION: 'eu',
  });
  cluster = await startCluster({ dagsFolder: join(__dirname, 'dags/services') });
  await cluster.catalog.settled();
});
afterAll(async () => {
  await cluster.close();
  for (const server of [api, other]) server.close().closeAllConnections();
  await new Promise<void>((resolve) => smtp.close(resolve));
});

test('every DAG loads', () => expect(cluster.catalog.errors()).toEqual([]));

describe('http', () => {
  let run;
  const echoOf = (taskId: string) => JSON.parse(resultsOf(run)[taskId] as string);
  beforeAll(
    async () => (run = await cluster.run('requests', { conf: { other: `http://127.0.0.1:${portOf(other)}` } })),
  );

  test('a connection gives the address and credentials, and values stay text', () => {
    expect(resultsOf(run).post).toEqual({
      method: 'POST',
      url: '/v1/users/a%2Fb%3Fc%3Dd%26%ED%95%9C%20%23?q=a%2Fb%3Fc%3Dd%26%ED%95%9C+%23&n=1&n=2',
      type: 'application/json',
      credentials: [true, true],
      body: expect.any(String),
    });
    expect(resultsOf(run)).toMatchObject({ body: { name: 'a/b?c=d&한 #' }, latin: 'café', tolerated: 'try later' });
    expect(echoOf('get')).toMatchObject({ method: 'GET', tryNumber: '1' });
  });

  test('neither an endpoint nor a redirect takes the credentials to another server', () => {
    expect(echoOf('stays').url).toMatch(/^\/v1\//);
    expect(echoOf('near').credentials).toEqual([true, true]);
    expect(echoOf('far')).toMatchObject({ url: '/echo', credentials: [false, false] });
  });

  test('failures say what happened, and hold no secret', async () => {
    expect(errorsOf(run)).toMatchObject({
      broken: `GET http://127.0.0.1:${portOf(api)}/v1/broken answered 503.`,
      hangs: holding('within 0.2 s'),
      dots: holding('cannot be ".."'),
      header: holding('"X-Name" holds a line break'),
      undefined: holding('Connection "nowhere" is not defined'),
    });
    expect(run.tasks.broken.tries).toBe(2);
    expect(await cluster.log(run, 'broken')).toContain('try later');
    await expectNoSecretIn(cluster, run, SECRETS);
  });
});

test('variables and connections reach tasks, and their secrets reach neither logs nor history', async () => {
  await setVariable(cluster.project.store, 'deploy_token', SECRETS.token);
  await setVariable(cluster.project.store, 'limits', '{"rows": 5}');
  const run = await cluster.run('secrets');
  expect(resultsOf(run).read).toEqual({ region: 'eu', limits: { rows: 5 }, fallback: null, written: 'today' });
  expect(await cluster.log(run, 'read')).toBe('*** robot *** ***\n');
  expect(await cluster.log(run, 'command')).toBe('*** ***\ndone\n');
  expect(await cluster.log(run, 'own')).toBe('***\n');
  expect(errorsOf(run)).toMatchObject({
    leaks: 'refused ***',
    unset: holding('AIRFLOW_VAR_UNSET'),
    not_json: 'Variable "deploy_token" is not valid JSON.',
  });
  await expectNoSecretIn(cluster, run, SECRETS);
});

describe('callbacks', () => {
  const notesOf = async (dagId: string) => {
    const file = join(cluster.scratch, dagId);
    const run = await cluster.run(dagId, { conf: { file } });
    return { run, notes: readFileSync(file, 'utf8').trim().split('\n') };
  };

  test('each fires once, even for a task whose process died, and one that fails changes nothing', async () => {
    const { run, notes } = await notesOf('callbacks');
    expect(notes.toSorted()).toEqual([
      'bad failure 2 failure 2',
      'bad retry 1 failure 1',
      expect.stringMatching(/^exits failure 1 .*code 3/),
      'faulty success 1 1',
      'good success 1 result',
      'nothing success 1 null',
      'run failure [bad,exits]',
      'skips skipped 1 null',
    ]);
    expect(run.tasks.faulty.state).toBe('success');
    expect(await cluster.log(run, 'faulty')).toContain('in the callback');
  });

  test('a deadline calls back, and the run carries on', async () => {
    expect((await notesOf('late')).notes.toSorted()).toEqual(['run deadline []', 'run success []']);
  });

  test('mail goes out for retries and failures, unless switched off', async () => {
    await cluster.run('mailing');
    const summaries = mail.map(({ to, message }) => `${to} ${/^Subject: (.*)/m.exec(message)![1]}`);
    expect(summaries.toSorted()).toEqual([
      'a@example.com,b@example.com dagtide: mailing.loud failed',
      'a@example.com,b@example.com dagtide: mailing.loud failed and will retry',
      'c@example.com dagtide: mailing.final_only failed',
    ]);
    for (const { message } of mail) expect(message).toContain('disk full');
  });
});
