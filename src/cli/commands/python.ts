import { type Command, Option } from 'commander';
import { topic } from '../grammar.js';
import { settingsOf } from '../session.js';

export function addCommands(program: Command): void {
  topic(program, 'python')
    .command('install')
    .description("Make dagtide's own Python environment with Airflow 3.1, or add packages to it")
    .argument('[packages...]', 'providers and other packages that the DAGs import')
    .addOption(new Option('--using <installer>', 'default: the first that works').choices(['uv', 'conda', 'pip']))
    .option('--force', 'start again from an empty environment')
    .action(async (packages, options, command) =>
      (await import('../actions/python.js')).install(settingsOf(command), { packages, ...options }),
    );
}
