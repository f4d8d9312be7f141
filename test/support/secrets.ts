import type { Cluster } from './cluster.js';

function textOf(part: unknown): string {
  if (ArrayBuffer.isView(part)) return Buffer.from(part as Uint8Array).toString();
  return typeof part === 'object' && part !== null ? Object.values(part).map(textOf).join(' ') : String(part);
}

/** Neither in the run's history nor in its tasks' logs. */
export async function expectNoSecretIn(cluster: Cluster, run, secrets: object) {
  const history = textOf(await cluster.history(run));
  const logs = await Promise.all(Object.keys(run.tasks).map((taskId) => cluster.log(run, taskId)));
  // Shows that payloads were opened: only they hold this field.
  expect(history).toContain('maxActiveTasks');
  for (const secret of Object.values(secrets)) expect(history + logs.join()).not.toContain(secret);
}
