import { Option, type Command } from 'commander';
import { commaList, outputOption, topic, wholeNumber } from '../grammar.js';
import { withProject } from '../session.js';

const listings = (): Promise<typeof import('../actions/dag-listings.js')> => import('../actions/dag-listings.js');
const runs = (): Promise<typeof import('../actions/dag-runs.js')> => import('../actions/dag-runs.js');

export function localOption(): Option {
  return new Option('-l, --local', 'read the DAG folder, even if DAGs are registered');
}

function confOption(): Option {
  return new Option('-c, --conf <json>', "the run's conf: a JSON object, or @file");
}

export function addCommands(program: Command): void {
  const dags = topic(program, 'dags');
  dags
    .command('list')
    .description('List DAGs')
    .addOption(localOption())
    .option('--columns <names>', "the table's columns, with commas", commaList)
    .addOption(outputOption())
    .action(async (options, command) => (await listings()).list(command, options));
  dags
    .command('list-import-errors')
    .description('List the faults in DAG files, and exit 1 if there are any')
    .addOption(localOption())
    .addOption(outputOption())
    .action(async (options, command) => (await listings()).listImportErrors(command, options));
  dags
    .command('show <dag-id>')
    .description("Print a DAG's graph in the DOT language")
    .option('-s, --save <file>', 'save it instead: as .dot, or with Graphviz as .png, .svg or .pdf')
    .addOption(localOption())
    .addOption(outputOption())
    .action(async (dagId, options, command) => (await listings()).show(command, dagId, options));
  dags
    .command('test <dag-id> [logical-date]')
    .description('Run a DAG once on a throw-away server, and print its report')
    .addOption(confOption())
    .option('--mark-success-pattern <regex>', 'do not run tasks whose ids match, and count them as successes')
    .addOption(new Option('--show-dagrun', "then print the run's graph in the DOT language").conflicts('output'))
    .option('--save-dagrun <file>', "then save the run's graph")
    .addOption(outputOption())
    .action(async (dagId, date, options, command) =>
      (await import('../actions/dag-test.js')).testDag(command, dagId, date, options),
    );
  dags
    .command('trigger <dag-id>')
    .description('Start a run')
    .addOption(confOption())
    .option('-r, --run-id <id>', 'default: manual__ and the time')
    .option('-l, --logical-date <date>', 'default: now')
    .addOption(new Option('-e, --exec-date <date>', "Airflow 2's name for --logical-date").hideHelp())
    .option('-w, --wait', 'wait for the run, print its report, and exit 1 if it fails')
    .addOption(outputOption())
    .action((dagId, options, command) =>
      withProject(command, async (project) => (await runs()).trigger(project, dagId, options), { writes: true }),
    );
  dags
    .command('list-runs [dag-id]')
    .description('List the runs of a DAG, or of all, newest logical date first')
    .addOption(new Option('-d, --dag-id <id>', "Airflow 2's way to name the DAG").hideHelp())
    .addOption(
      new Option('--state <state>', 'only runs in this state').choices(['queued', 'running', 'success', 'failed']),
    )
    .option('-s, --start-date <date>', 'only logical dates from this one')
    .option('-e, --end-date <date>', 'only logical dates up to this one')
    .option('--no-backfill', 'leave out backfill runs')
    .option('--limit <count>', 'only this many of the most recently active', wholeNumber(1))
    .addOption(outputOption())
    .action((dagId, options, command) =>
      withProject(command, async (project) => (await runs()).list(project, dagId ?? options.dagId, options)),
    );
  dags
    .command('state <dag-id> <run-id-or-logical-date>')
    .description("Print a run's state")
    .addOption(outputOption())
    .action((dagId, run, options, command) =>
      withProject(command, async (project) => (await runs()).state(project, dagId, run, options)),
    );
}
