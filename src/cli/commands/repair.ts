import { Argument, type Command } from 'commander';
import { outputOption, topic, wholeNumber, yesOption } from '../grammar.js';
import { withProject } from '../session.js';

const actions = (): Promise<typeof import('../actions/repair.js')> => import('../actions/repair.js');

export function addCommands(program: Command): void {
  const tasks = topic(program, 'tasks');
  addSelection(tasks.command('clear').description("Run task instances again, as their next try, on today's code"))
    .argument('<dag_id>')
    .action((dagId, options, command) =>
      withProject(command, async (project) => (await actions()).clear(project, dagId, options), { writes: true }),
    );
  addSelection(tasks.command('mark').description("Set task instances' states by hand"))
    .addArgument(new Argument('<state>').choices(['success', 'failed', 'skipped']))
    .argument('<dag_id>')
    .argument('[task_id]', 'or choose tasks with --task-regex')
    .argument('[run]', 'a run id or a logical date')
    .action((state, dagId, taskId, runId, options, command) =>
      withProject(
        command,
        async (project) => (await actions()).mark(project, dagId, state, { runId, ...options, taskId }),
        { writes: true },
      ),
    );
}

function addSelection(command: Command): Command {
  return command
    .option('-t, --task-regex <regex>', 'tasks whose id holds a match (default: all)')
    .option('--map-index <index>', 'one instance of a mapped task', wholeNumber(0))
    .option('-d, --downstream', 'also the tasks below them')
    .option('-u, --upstream', 'also the tasks above them')
    .option('-f, --only-failed', 'only those that are failed or upstream_failed')
    .option('-r, --only-running', 'only those that are under way')
    .option('-s, --start-date <date>', 'runs from this logical date on')
    .option('-e, --end-date <date>', 'runs up to this logical date')
    .option('--run-id <run>', 'one run, by its id or its logical date')
    .option('--dry-run', 'show what would change, and change nothing')
    .addOption(yesOption())
    .addOption(outputOption());
}
