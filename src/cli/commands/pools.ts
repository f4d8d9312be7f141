import type { Command } from 'commander';
import { outputOption, topic, wholeNumber } from '../grammar.js';
import { withProject } from '../session.js';

type Actions = typeof import('../actions/pools.js');

export function addCommands(program: Command): void {
  const pools = topic(program, 'pools');
  pools
    .command('list')
    .description('List pools, with the slots in use')
    .addOption(outputOption())
    .action((options, command) => act(command, false, 'list', options));
  pools
    .command('get')
    .description('Show one pool')
    .argument('<name>')
    .addOption(outputOption())
    .action((name, options, command) => act(command, false, 'get', { ...options, name }));
  pools
    .command('set')
    .description('Create or resize a pool')
    .argument('<name>')
    .argument('<slots>', '-1 for no limit', wholeNumber(-1))
    .argument('[description]')
    .addOption(outputOption())
    .action((name, slots, description, options, command) =>
      act(command, true, 'set', { ...options, name, slots, description }),
    );
  pools
    .command('delete')
    .description('Delete a pool. Tasks that name it wait until it is set again')
    .argument('<name>')
    .action((name, _options, command) => act(command, true, 'remove', { name }));
  pools
    .command('import')
    .description("Import a .json or .yaml file, such as Airflow's export")
    .argument('<file>', 'the file, or - for JSON on standard input')
    .action((file, _options, command) => act(command, true, 'importFile', { file }));
  pools
    .command('export')
    .description('Export pools as JSON')
    .argument('<file>', 'the file, or - for standard output')
    .action((file, _options, command) => act(command, false, 'exportFile', { file }));
}

function act<Name extends keyof Actions>(
  command: Command,
  writes: boolean,
  name: Name,
  options: Parameters<Actions[Name]>[1],
): Promise<void> {
  return withProject(
    command,
    async (project) => (await import('../actions/pools.js'))[name](project, options as never),
    {
      writes,
    },
  );
}
