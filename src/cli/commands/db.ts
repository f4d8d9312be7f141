import type { Command } from 'commander';
import { commaList, outputOption, topic, yesOption } from '../grammar.js';
import { withProject } from '../session.js';

export function addCommands(program: Command): void {
  topic(program, 'db')
    .command('clean')
    .description('Delete old runs with their logs and values; their dates still count as run')
    .requiredOption('--clean-before-timestamp <date>', 'runs that ended before this; UTC unless it has an offset')
    .option('--dag-ids <ids>', 'only the runs of these DAGs, with commas', commaList)
    .option('--dry-run', 'only show what would be deleted')
    .addOption(yesOption())
    .addOption(outputOption())
    .action((options, command) =>
      withProject(command, async (project) => (await import('../actions/db-clean.js')).clean(project, options), {
        writes: true,
      }),
    );
}
