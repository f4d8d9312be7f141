import type { Command } from 'commander';
import { outputOption, topic, wholeNumber } from '../grammar.js';

export function addCommands(program: Command): void {
  topic(program, 'tasks')
    .command('test <dag-id> <task-id> [run-id-or-logical-date]')
    .description("Run one task here, with today's code and a run's real inputs, changing nothing")
    .option('-r, --run-id <id>', 'the run whose conf, dates and XComs it gets (default: none)')
    .option('--map-index <index>', 'one instance of a mapped task (default: the first that failed)', wholeNumber(-1))
    .option('-t, --task-params <json>', "laid over the run's conf")
    .option('--wait', "sit through the task's waits, instead of ending at the first")
    .addOption(outputOption())
    .action(async (dagId, taskId, run, flags, command) =>
      (await import('../actions/task-test.js')).testTask(command, { dagId, taskId, run, ...flags }),
    );
}
