import type { Command } from 'commander';
import { commaList, portNumber, wholeNumber } from '../grammar.js';
import { settingsOf } from '../session.js';
import { addWebOptions } from './web.js';

export function addCommands(program: Command): void {
  const standalone = addWebOptions(program.command('standalone'))
    .description('Run everything on this machine: the server, a worker and the web page')
    .option('--temporal-port <port>', "the port of the embedded server; Temporal's UI is 1000 higher", portNumber, 7233)
    .action(async (options, command) =>
      (await import('../serving/standalone.js')).runStandalone(settingsOf(command), options),
    );
  const worker = program
    .command('worker')
    .description("Run tasks for a cluster, or beside the home's standalone")
    .action(async (options, command) => (await import('../serving/worker.js')).runWorker(settingsOf(command), options));
  for (const command of [standalone, worker]) {
    command
      .option('-c, --concurrency <count>', 'tasks at once, for each queue (default: 32)', wholeNumber(1, 10_000))
      .option('-q, --queues <names>', 'the queues to take tasks from, with commas (default: "default")', commaList)
      .option('--metrics-port <port>', 'serve /metrics for Prometheus, and /health', portNumber)
      .option('--metrics-host <address>', 'the address to serve them on', '127.0.0.1');
  }
}
