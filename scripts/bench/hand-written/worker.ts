import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Worker } from '@temporalio/worker';
import { type Contender, contender } from '../contender.js';
import type { Cleanup } from '../cleanup.js';

export const activities = {
  addOne: async (number: number): Promise<number> => number + 1,
  total: async (numbers: number[]): Promise<number> => numbers.reduce((sum, number) => sum + number, 1),
};

/** With the same eager starts that dagtide uses. Gives the contenders with plain and with local activities. */
export async function startHandWritten(
  name: string,
  address: string,
  cleanup: Cleanup,
): Promise<[Contender, Contender]> {
  const taskQueue = 'hand-written';
  const connection = await NativeConnection.connect({ address });
  const workflowBundle = await bundleWorkflowCode({
    workflowsPath: require.resolve('./workflows.js'),
    logger: new DefaultLogger('ERROR'),
  });
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowBundle,
    activities,
    maxEagerActivityReservationsPerWorkflowTask: 16,
  });
  const running = worker.run();
  cleanup.add(async () => {
    worker.shutdown();
    await running;
    await connection.close();
  });
  const { workflow } = new Client({ connection });
  const run = (type: string, local: boolean): Promise<unknown> =>
    workflow.execute(type, { taskQueue, workflowId: randomUUID(), args: [local], requestEagerStart: true });
  return [contender(name, (dag) => run(dag, false)), contender(`${name}, local`, (dag) => run(dag, true))];
}
