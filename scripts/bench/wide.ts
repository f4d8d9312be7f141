import { Cleanup } from './cleanup.js';
import { timed } from './contender.js';
import { runDag, startDagtide, startEmbedded } from './dagtide.js';
import { duration, printTable } from './figures.js';

const CASES: [dagId: string, title: string, instances: number][] = [
  ['bash_50', '50 bash tasks in a row', 50],
  ['layered_1000', 'Random graph, 25 layers of 40', 1000],
  ['map_2000', '2,000 mapped instances', 2000],
  ['map_20000', '20,000 mapped instances', 20_000],
  ['map_20000_inline', '20,000 mapped instances, inline', 20_000],
  ['map_20000_batched', '20,000 mapped instances, batchSize 500', 20_000],
  ['xcom_50mb', 'One XCom of 50 MB', 2],
  ['xcom_1000x100kb', '1,000 XComs of 100 KB into one task', 1000],
];

/** Large and odd graphs, once each. */
export function benchWide(only?: string): Promise<void> {
  return Cleanup.after(async (cleanup) => {
    const project = await startDagtide(await startEmbedded(cleanup), 'wide.ts', cleanup);
    await runDag(project, 'bash_50');
    const rows: string[][] = [];
    for (const [dagId, title, instances] of CASES.filter(([id]) => id.includes(only ?? ''))) {
      console.error(title);
      let peak = 0;
      const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 100);
      const ms = await timed(() => runDag(project, dagId)).finally(() => clearInterval(sampler));
      const rate = Math.round((instances / ms) * 1000).toLocaleString('en');
      rows.push([title, duration(ms), rate, `${Math.round(peak / 2 ** 20)} MB`]);
    }
    printTable('Larger runs', ['', 'time', 'instances a second', "worker's peak RSS"], rows);
  });
}
