import { Option, type Command } from 'commander';
import { outputOption, topic, wholeNumber } from '../grammar.js';
import { withProject } from '../session.js';
import { localOption } from './dags.js';

const actions = (): Promise<typeof import('../actions/task-views.js')> => import('../actions/task-views.js');

/** As in Airflow, -1 stands for a task that is not mapped. */
function mapIndexOption(): Option {
  return new Option('--map-index <index>', 'one instance of a mapped task').argParser(wholeNumber(-1));
}

export function addCommands(program: Command): void {
  const tasks = topic(program, 'tasks');
  tasks
    .command('list <dag-id>')
    .description("List a DAG's tasks")
    .addOption(localOption())
    .addOption(outputOption())
    .action(async (dagId, options, command) =>
      (await import('../actions/dag-listings.js')).listTasks(command, dagId, options),
    );
  tasks
    .command('states-for-dag-run <dag-id> <run-id-or-logical-date>')
    .description('List the state of each task instance of a run')
    .addOption(outputOption())
    .action((dagId, run, options, command) =>
      withProject(command, async (project) => (await actions()).states(project, dagId, run, options)),
    );
  tasks
    .command('state <dag-id> <task-id> <run-id-or-logical-date>')
    .description("Print a task's state in a run")
    .addOption(mapIndexOption())
    .addOption(outputOption())
    .action((dagId, taskId, run, options, command) =>
      withProject(command, async (project) => (await actions()).state(project, { dagId, taskId, run, ...options })),
    );
  tasks
    .command('logs <dag-id> <task-id> [run-id-or-logical-date]')
    .description("Print a task's log, by default from the latest try in the latest run")
    .option('-r, --run-id <id>', 'the run, as a flag')
    .option('-t, --try-number <number>', 'an earlier try', wholeNumber(1))
    .addOption(mapIndexOption())
    .option('-f, --follow', 'keep printing until the task has ended')
    .option('--raw', 'print the bytes as they are, control sequences too')
    .action((dagId, taskId, run, options, command) =>
      withProject(command, async (project) =>
        (await actions()).logs(project, { dagId, taskId, run: run ?? options.runId, ...options }),
      ),
    );
}
