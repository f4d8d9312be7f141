import type { Command } from 'commander';
import { outputOption, topic, wholeNumber, yesOption } from '../grammar.js';
import { withProject } from '../session.js';

const actions = (): Promise<typeof import('../actions/open-runs.js')> => import('../actions/open-runs.js');

const RUN = 'a run id or a logical date';

export function addCommands(program: Command): void {
  const tasks = topic(program, 'tasks');
  for (const name of ['approve', 'reject'] as const) {
    withRun(tasks.command(name).argument('<dag_id>').argument('<task_id>'), 'the one run that waits')
      .description(`${name === 'approve' ? 'Approve' : 'Reject'} a task that waits for a person`)
      .option('--map-index <index>', 'one instance of a mapped task', wholeNumber(0))
      .option('--by <name>', 'who answers (default: your user name)')
      .option('--note <text>', 'why')
      .action((dagId, taskId, runId, options, command) =>
        withProject(command, async (project) =>
          (await actions()).answer(project, dagId, { runId, ...options, taskId, approved: name === 'approve' }),
        ),
      );
  }
  withRun(
    tasks.command('failed-deps').argument('<dag_id>').argument('[task_id]', 'default: all that wait'),
    'the open ones',
  )
    .description('Say why a task or a run is not running')
    .option('--map-index <index>', 'one instance of a mapped task', wholeNumber(0))
    .addOption(outputOption())
    .action((dagId, taskId, runId, options, command) =>
      withProject(command, async (project) => (await actions()).explain(project, dagId, { runId, ...options, taskId })),
    );

  const runs = topic(program, 'runs');
  withRun(runs.command('cancel').argument('<dag_id>'))
    .description("Stop a run's tasks and fail it. Teardowns still run")
    .addOption(yesOption().hideHelp())
    .action((dagId, runId, options, command) =>
      withProject(command, async (project) => (await actions()).cancel(project, dagId, { runId, ...options })),
    );
  withRun(runs.command('delete').argument('<dag_id>'))
    .description('Remove a finished run, with its logs and values')
    .addOption(yesOption())
    .action((dagId, runId, options, command) =>
      withProject(command, async (project) => (await actions()).remove(project, dagId, { runId, ...options }), {
        writes: true,
      }),
    );
}

function withRun(command: Command, fallback?: string): Command {
  return command
    .argument('[run]', fallback ? `${RUN} (default: ${fallback})` : RUN)
    .option('--run-id <run>', 'the same as the argument');
}
