import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import { listDags, listRuns, pauseDag, readReport, register, triggerRun, unpauseDag } from '../../src/client/index.js';
import { openProject, type Project } from '../../src/client/project.js';
import { startServer } from '../../src/embedded/server.js';
import { loadSettings } from '../../src/settings/settings.js';
import type { DagDescription } from '../../src/spec/dag-description.js';
import { DEFAULT_MAX_ACTIVE_RUNS } from '../../src/spec/scheduler-state.js';
import { Catalog } from '../../worker/catalog/catalog.js';
import { startWorker } from '../../worker/worker.js';

const SLOTS = 21;
const RUNS = 1000;
const DAGS = 1000;
const IDLE_MS = 30_000;
const DAY_MS = 86_400_000;

const DAG_FILE = `
import { dag, onCron, operator } from 'dagtide';
const body = () => void operator('add', () => 1 + 1);
dag('every_second', { schedule: onCron('* * * * * *') }, body);
dag('by_hand', { schedule: null }, body);
const [startDate, endDate] = [0, ${RUNS - 1}].map((days) => new Date(Date.UTC(2020, 0, 1) + days * ${DAY_MS}));
dag('behind', { schedule: '@daily', startDate, endDate, catchup: true }, body);
const tomorrow = new Date(Date.now() + ${DAY_MS}).toISOString().slice(0, 10);
for (let n = 0; n < ${DAGS}; n++) {
  dag('daily_' + n, { schedule: '@daily', startDate: tomorrow, isPausedUponCreation: false }, body);
}`;

/** Prints how quickly schedules start runs, and what many of them cost. It has a server of its own, on a file. */
export async function benchScheduling(): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'dagtide-bench-'));
  const dagsFolder = join(home, 'dags');
  mkdirSync(dagsFolder);
  writeFileSync(join(dagsFolder, 'all.ts'), DAG_FILE);
  const settings = loadSettings({ home, dagsFolder, store: join(home, 'store'), temporal: null });
  const server = await startServer({ settings, persistent: true });
  const project = await openProject({ ...settings, temporal: { ...settings.temporal, address: server.address } });
  const catalog = Catalog.open(project.settings, { watch: false });
  const worker = await startWorker({ project, catalog });
  try {
    await catalog.settled();
    const few = catalog.dags().filter(({ spec }) => !spec.dagId.startsWith('daily_'));
    await register(project, { dags: few, errors: [] });
    console.log('Scheduling');
    await slotToTask(project);
    await catchUp(project, worker.project);
    await manyDags(project, catalog.dags(), server.pid);
  } finally {
    await worker.stop();
    await catalog.close();
    await project.close();
    await server.stop();
    rmSync(home, { recursive: true, force: true });
  }
}

async function slotToTask(project: Project): Promise<void> {
  await unpauseDag(project, 'every_second');
  await untilCompleted(project, 'every_second', SLOTS + 1);
  await pauseDag(project, 'every_second');
  // The first run is for a slot that had already passed.
  const runs = (await listRuns(project, 'every_second')).toReversed().slice(1, SLOTS + 1);
  const delays = [];
  for (const { runId, logicalDate } of runs) {
    const { tasks } = await readReport(project, 'every_second', runId);
    delays.push(Date.parse(tasks.add?.history?.[0]?.startDate ?? '') - Date.parse(logicalDate));
  }
  delays.sort((a, b) => a - b);
  show('slot to first task', `median ${delays[SLOTS >> 1]} ms, worst ${delays.at(-1)} ms of ${SLOTS}`);
}

/** By hand is through the worker's own connection, which is the quickest way, and as many at a time as catch-up runs. */
async function catchUp(project: Project, eager: Project): Promise<void> {
  const limit = pLimit(DEFAULT_MAX_ACTIVE_RUNS);
  const runOne = async (): Promise<void> => {
    const { workflowId } = await triggerRun(eager, 'by_hand', { confirm: false });
    await project.temporal.workflow.getHandle(workflowId).result();
  };
  const runMany = (length: number): Promise<unknown> => Promise.all(Array.from({ length }, () => limit(runOne)));
  await runMany(100);
  const byHand = await secondsOf(() => runMany(RUNS));
  const caughtUp = await secondsOf(async () => {
    await unpauseDag(project, 'behind');
    await untilCompleted(project, 'behind', RUNS);
  });
  const rate = (seconds: number): string => `${(RUNS / seconds).toFixed(1)} runs/s`;
  show(
    `catch-up of ${RUNS} runs`,
    `${rate(caughtUp)}; by hand ${rate(byHand)}; ratio ${(byHand / caughtUp).toFixed(2)}`,
  );
}

async function manyDags(project: Project, dags: DagDescription[], serverPid: number): Promise<void> {
  const busyShare = async (ms: number): Promise<{ server: number; worker: number }> => {
    const [server, worker] = [cpuSecondsOf(serverPid), process.cpuUsage()];
    await delay(ms);
    const { user, system } = process.cpuUsage(worker);
    return { server: ((cpuSecondsOf(serverPid) - server) * 1000) / ms, worker: (user + system) / 1000 / ms };
  };
  const registerAll = (): Promise<unknown> => register(project, { dags, errors: [] });
  show(`register ${DAGS} new DAGs`, `${(await secondsOf(registerAll)).toFixed(1)} s`);
  // The worker is still giving each scheduler its first step.
  for (let tries = 0; tries < 30 && (await busyShare(2000)).worker > 0.05; tries++);
  show('register, nothing changed', `${(await secondsOf(registerAll)).toFixed(2)} s`);
  show('list them', `${(await secondsOf(() => listDags(project))).toFixed(2)} s`);
  const { server, worker } = await busyShare(IDLE_MS);
  show('idle CPU, of one core', `server ${(server * 100).toFixed(1)}%, worker ${(worker * 100).toFixed(1)}%`);
}

async function untilCompleted({ temporal }: Project, dagId: string, runs: number): Promise<void> {
  const query = `WorkflowType = '${dagId}' AND ExecutionStatus = 'Completed'`;
  while ((await temporal.workflow.count(query)).count < runs) await delay(200);
}

function cpuSecondsOf(pid: number): number {
  if (process.platform === 'linux') {
    // After the name, which may hold spaces, come user and system time in hundredths of a second.
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    return (Number(fields[11]) + Number(fields[12])) / 100;
  }
  const clock = execFileSync('ps', ['-o', 'time=', '-p', String(pid)], { encoding: 'utf8' });
  return clock.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

function show(what: string, figure: string): void {
  console.log(`  ${what.padEnd(28)}${figure}`);
}
