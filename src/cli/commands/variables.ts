import { Option, type Command } from 'commander';
import { outputOption, topic } from '../grammar.js';
import { storeOf } from '../session.js';

const actions = (): Promise<typeof import('../actions/variables.js')> => import('../actions/variables.js');

export function addCommands(program: Command): void {
  const variables = topic(program, 'variables');
  variables
    .command('list')
    .description('List the keys of variables, without their values')
    .addOption(outputOption())
    .action(async (options, command) => (await actions()).list(await storeOf(command), options));
  variables
    .command('get')
    .description("Print a variable's value")
    .argument('<key>')
    .option('-j, --json', 'fail unless the value is JSON')
    .option('-d, --default <value>', 'what to print if there is no such variable')
    .action(async (key, options, command) => (await actions()).get(await storeOf(command), key, options));
  variables
    .command('set')
    .description('Create or change a variable')
    .argument('<key>')
    .argument('<value>', 'the value, or - to read it from standard input')
    .option('--description <text>')
    .option('-j, --json', 'store a value that is not JSON already as a JSON string')
    .action(async (key, value, options, command) =>
      (await actions()).set(await storeOf(command, { writes: true }), key, value, options),
    );
  variables
    .command('delete')
    .description('Delete a variable')
    .argument('<key>')
    .action(async (key, _options, command) => (await actions()).remove(await storeOf(command, { writes: true }), key));
  variables
    .command('import')
    .description("Import a .json, .yaml or .env file, such as Airflow's export")
    .argument('<file>', 'the file, or - for JSON on standard input')
    .addOption(
      new Option('-a, --action-on-existing-key <action>', 'what to do with a key that exists')
        .choices(['overwrite', 'fail', 'skip'])
        .default('overwrite'),
    )
    .action(async (file, options, command) =>
      (await actions()).importFile(await storeOf(command, { writes: true }), file, options),
    );
  variables
    .command('export')
    .description('Export the stored variables as JSON')
    .argument('<file>', 'the file, or - for standard output')
    .action(async (file, _options, command) => (await actions()).exportFile(await storeOf(command), file));
}
