import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startWeb } from '../../src/web/server.js';
import { serve, type Served } from '../api/served.js';
import { button, cell, expectShown, useBrowser } from './browser.js';

const dags = String.raw`
import { approval, bash, chain, dag, empty, group, operator, param, sh, task } from 'dagtide';

dag('nightly', { schedule: '@daily', startDate: '2026-01-01', tags: ['etl'], description: 'Loads the warehouse' }, () => { empty('only'); });
dag('grouped', { tags: ['etl'] }, () => {
  const odd = task('odd', (n: number) => { if (n === 55) throw new Error('not 55'); return n; }, { inline: true });
  chain(empty('start'), group('work', () => { odd.expand(Array.from({ length: 60 }, (_, n) => n)); }), empty('end'));
});
dag('form', { params: {
  count: param({ type: 'integer', minimum: 1 }), mode: param({ enum: ['fast', 7], default: 'fast' }),
  dry: false, names: ['a'], api_token: 'kept-unseen',
} }, () => { operator('show', ({ params }) => params.api_token.length); });
dag('echo', {}, () => { operator('echo', ({ conf }) => { console.log(conf.text); if (conf.fails) throw new Error(conf.text); return conf.text; }); });
dag('slow', {}, () => {
  chain(bash('wait', ({ conf }) => sh${'`'}printf 'first, '; until [ -e ${'${conf.file}'} ]; do sleep 0.1; done; echo second${'`'}), approval('ask'), empty('after'));
});
dag('long', {}, () => { bash('print', 'seq -f "line %g of many" 200000'); });
dag('wide', {}, () => { chain(empty('start'), Array.from({ length: 3000 }, (_, n) => empty('task_' + n)), empty('end')); });
`;

const open = useBrowser();
let api: Served;
beforeAll(async () => {
  api = await serve({ 'dags.ts': dags });
  await api.run('grouped', { logicalDate: '2026-03-01T12:00:00Z', runId: 'first' });
});
afterAll(() => api.close());

test('the list is searched and filtered, and its address keeps the choice', async () => {
  const page = await open(api.url);
  const names = () => page.locator('.dag-name > a:first-child').allTextContents();
  await page.getByLabel('Tag').selectOption('etl');
  await page.getByRole('link', { name: 'Failed 1' }).click();
  await page.reload();
  await expectShown(page.getByRole('link', { name: '2026-03-01 12:00: failed' }));
  expect(await names()).toEqual(['grouped']);
  await page.goBack();
  await page.keyboard.press('/');
  await page.keyboard.type('WAREHOUSE');
  await expectShown(page.getByRole('link', { name: 'All 1' }));
  expect(await names()).toEqual(['nightly']);
});

test('the grid is worked from the keyboard, down to one mapped instance', async () => {
  const page = await open(`${api.url}/dags/grouped`);
  const panel = page.getByRole('complementary');
  await expectShown(cell(page, 'work.odd', 'failed, 60 instances'));
  await page.getByRole('grid').focus();
  for (const [key, heading] of [
    ['ArrowDown', 'Run of 2026-03-01 12:00'],
    ['ArrowDown', 'start'],
    ['ArrowDown', 'work'],
  ]) {
    await page.keyboard.press(key);
    await expectShown(panel.getByRole('heading', { name: heading, exact: true }));
  }
  await page.keyboard.press('Enter');
  await cell(page, 'work.odd', 'failed').waitFor({ state: 'detached' });
  await page.keyboard.press('Enter');
  await expectShown(cell(page, 'work.odd', 'failed'));
  await page.keyboard.press('ArrowDown');
  await button(panel, 'Next page').click();
  await panel.getByRole('link', { name: 'Instance 55' }).click();
  await expectShown(panel.getByRole('alert').getByText('not 55'));
  await page.keyboard.press('Escape');
  await panel.waitFor({ state: 'detached' });
});

test("times are in UTC or the viewer's zone, and the theme follows the system until one is chosen", async () => {
  const page = await open(`${api.url}/dags/grouped/runs`, { timezoneId: 'Asia/Kolkata', colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await expectShown(page.getByRole('link', { name: '2026-03-01 12:00' }));
  await button(page, 'UTC').click();
  const dark = await background();
  await page.getByLabel('Switch to dark').click();
  await page.getByLabel('Switch to light').click();
  await page.reload();
  await expectShown(page.getByRole('link', { name: '2026-03-01 17:30' }));
  expect(await background()).not.toBe(dark);
});

test('the Gantt chart and the source are drawn, and no view is wider than a phone', async () => {
  const page = await open(`${api.url}/dags/grouped/gantt`, { viewport: { width: 375, height: 700 } });
  for (const [link, selector] of [
    ['Gantt', '.gantt-bar.failed'],
    ['Graph', '.graph-frame'],
    ['Grid', '.grid-row'],
    ['Source', '.token-string'],
    ['DAGs', '.dag-name'],
  ]) {
    await page.getByRole('link', { name: link, exact: true }).click();
    await expectShown(page.locator(selector));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  }
});

test('the form is made from the params, and shows why a run is refused', async () => {
  const page = await open(`${api.url}/dags/form`);
  const dialog = page.getByRole('dialog');
  await button(page, 'Trigger').click();
  await dialog.getByLabel('count').fill('0');
  await button(dialog, 'Trigger').click();
  await expectShown(dialog.getByText('count must be >= 1'));
  await dialog.getByLabel('count').fill('9007199254740993');
  await dialog.getByLabel('mode').selectOption('7');
  await dialog.getByLabel('dry').check();
  await dialog.getByLabel('names').fill('["b"]');
  await button(dialog, 'Trigger').click();
  const conf = await page.getByRole('region', { name: 'Conf' }).locator('pre').textContent();
  expect(conf!.replace(/\s/g, '')).toBe('{"count":9007199254740993,"mode":7,"dry":true,"names":["b"]}');
  await expectShown(cell(page, 'show', 'success'));
});

test('a backfill lists its dates before it starts', async () => {
  const page = await open(`${api.url}/dags/nightly`);
  const dialog = page.getByRole('dialog');
  await button(page, 'Backfill').click();
  await dialog.getByLabel('From').fill('2026-01-01T00:00');
  await dialog.getByLabel('To (UTC)').fill('2026-01-02T23:59');
  await expectShown(button(dialog, 'Start 2 runs'));
  expect(await dialog.getByRole('listitem').allTextContents()).toEqual([
    '2026-01-01 00:00 new run',
    '2026-01-02 00:00 new run',
  ]);
  await button(dialog, 'Start 2 runs').click();
  await expectShown(page.getByRole('row', { name: /success.*2 of 2/ }));
});

test('a log is followed, a waiting task says why, and an approval lets the run end', async () => {
  const file = join(api.cluster.scratch, 'go');
  await api.post('/dags/slow/runs', { conf: { file } });
  const page = await open(`${api.url}/dags/slow`);
  const panel = page.getByRole('complementary');
  await cell(page, 'ask', 'not started').click();
  await expectShown(panel.getByText('waits for wait (running)'));
  await cell(page, 'wait', 'running').click();
  await expectShown(panel.getByRole('log').getByText('first,'));
  writeFileSync(file, '');
  await expectShown(panel.getByRole('log').getByText('first, second'));
  await cell(page, 'ask', 'deferred').click();
  await button(panel, 'Approve').click();
  await expectShown(page.getByRole('dialog').getByText('Waiting on it: after'));
  await button(page.getByRole('dialog'), 'Approve').click();
  await expectShown(cell(page, 'after', 'success'));
});

test('markup in an id, a conf, a log, an error and an XCom stays text', async () => {
  const text = '<em id=markup>a & b</em>';
  await api.run('echo', { runId: text, conf: { text, fails: true } });
  await api.run('echo', { conf: { text } });
  const page = await open(`${api.url}/dags/echo/grid?run=${encodeURIComponent(text)}`);
  const panel = page.getByRole('complementary');
  const expectText = async (selector: string) => {
    await expectShown(panel.locator(selector).getByText(text));
    expect(await page.locator('#markup').count()).toBe(0);
  };
  await expectText('header');
  await expectText('.code');
  await cell(page, 'echo', 'failed').click();
  await expectText('[role=log]');
  await expectText('[role=alert]');
  await button(panel, 'Mark').click();
  await button(page.getByRole('dialog'), 'Mark 1 task').click();
  await cell(page, 'echo', 'success').nth(1).click();
  await panel.getByRole('link', { name: 'XComs' }).click();
  await expectText('.code');
});

test('a long log opens at its end, and is read backwards or from its start', async () => {
  await api.run('long');
  const page = await open(`${api.url}/dags/long/grid?task=print`);
  const log = page.getByRole('log');
  await expectShown(log.getByText('line 200000 of many'));
  expect(await log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);
  await button(log, 'Show earlier').click();
  await expectShown(log.getByText('line 195000 of many'));
  await button(log, 'Go to the start').click();
  await expectShown(log.getByText('line 1 of many'));
  await button(page, 'Go to the end').click();
  await expectShown(log.getByText('line 200000 of many'));
});

test('a graph of thousands draws what is in sight, and finds a chosen task', async () => {
  const page = await open(`${api.url}/dags/wide/graph?task=task_2999`);
  await expectShown(page.getByRole('link', { name: 'task_2998:' }));
  expect(await page.locator('.graph-node').count()).toBeLessThan(600);
});

test('a server with a token asks for it once', async () => {
  const web = await startWeb({ project: api.cluster.project, port: 0, token: 'the right one' });
  try {
    const page = await open(`${web.url}/dags/grouped`);
    await page.getByLabel('Token').fill('a wrong one');
    await page.keyboard.press('Enter');
    await expectShown(page.getByText("not this server's token"));
    await page.getByLabel('Token').fill('the right one');
    await page.keyboard.press('Enter');
    await expectShown(page.getByRole('grid'));
    await page.reload();
    await expectShown(page.getByRole('grid'));
  } finally {
    await web.close();
  }
});

test('an unknown DAG and an unknown run each say what to do', async () => {
  const page = await open(`${api.url}/dags/groupd`);
  await expectShown(page.getByText('Did you mean "grouped"?'));
  await page.goto(`${api.url}/dags/grouped/grid?run=nope`);
  await expectShown(page.getByText('has no run "nope"'));
});
