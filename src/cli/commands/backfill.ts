import { type Command, Option } from 'commander';
import { type OutputFormat, outputOption, topic, wholeNumber } from '../grammar.js';
import type { CreateFlags } from '../actions/backfill.js';
import { withProject } from '../session.js';

const load = (): Promise<typeof import('../actions/backfill.js')> => import('../actions/backfill.js');

export function addCommands(program: Command): void {
  const backfill = topic(program, 'backfill');
  backfill
    .command('create')
    .description('Run a range of logical dates, and show the progress')
    .requiredOption('--dag-id <id>', 'the DAG')
    .requiredOption('--from-date <date>', 'the first logical date')
    .requiredOption('--to-date <date>', 'the last logical date')
    .addOption(
      new Option('--reprocess-behavior <which>', 'which dates that have a finished run are run again')
        .choices(['none', 'failed', 'completed'])
        .default('none'),
    )
    .option('--max-active-runs <count>', "runs at a time (default: 10, within the DAG's limit)", wholeNumber(1))
    .option('--run-backwards', 'newest date first')
    .option('--dag-run-conf <json>', 'the conf of new runs')
    .option('--dry-run', 'only show what would happen to each date')
    .option('--no-wait', 'return at once')
    .addOption(outputOption())
    .action((flags: CreateFlags, command: Command) =>
      withProject(command, async (project) => (await load()).create(project, flags), { writes: !flags.dryRun }),
    );

  backfill
    .command('list')
    .description('List backfills, newest first')
    .option('--dag-id <id>', "only this DAG's")
    .addOption(outputOption())
    .action(({ dagId, output }: { dagId?: string; output: OutputFormat }, command: Command) =>
      withProject(command, async (project) => (await load()).list(project, dagId, output)),
    );

  backfill
    .command('cancel <backfill-id>')
    .description('Start no further date; runs that have started finish')
    .addOption(outputOption())
    .action((id: string, { output }: { output: OutputFormat }, command: Command) =>
      withProject(command, async (project) => (await load()).cancel(project, id, output), { writes: true }),
    );
}
