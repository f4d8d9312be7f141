import type { Command } from 'commander';
import { type OutputFormat, outputOption, topic, wholeNumber } from '../grammar.js';
import type { EmitFlags } from '../actions/assets.js';
import { withProject } from '../session.js';

const load = (): Promise<typeof import('../actions/assets.js')> => import('../actions/assets.js');

export function addCommands(program: Command): void {
  const assets = topic(program, 'assets');
  assets
    .command('list')
    .description('List assets, with the DAGs that update them and wait for them')
    .addOption(outputOption())
    .action(({ output }: { output: OutputFormat }, command: Command) =>
      withProject(command, async (project) => (await load()).list(project, output)),
    );

  assets
    .command('events <asset>')
    .description("List an asset's newest events")
    .option('--limit <count>', 'how many', wholeNumber(1), 100)
    .addOption(outputOption())
    .action((asset: string, { limit, output }: { limit: number; output: OutputFormat }, command: Command) =>
      withProject(command, async (project) => (await load()).events(project, asset, limit, output)),
    );

  assets
    .command('emit <asset>')
    .description('Record that an asset was updated outside dagtide')
    .option('--extra <json>', 'data for the runs that it starts')
    .option('--id <id>', 'an event with the same id counts only once')
    .addOption(outputOption())
    .action((asset: string, flags: EmitFlags, command: Command) =>
      withProject(command, async (project) => (await load()).emit(project, asset, flags), { writes: true }),
    );
}
