import { type Command, Option } from 'commander';
import type { ExportFlags, ReplayFlags } from '../actions/replay.js';
import { outputOption, topic, wholeNumber } from '../grammar.js';

const load = (): Promise<typeof import('../actions/replay.js')> => import('../actions/replay.js');

export function addCommands(program: Command): void {
  withSelection(program.command('replay'))
    .description('Check that recorded runs replay on this version of dagtide, and how their DAGs have changed')
    .argument('[histories...]', 'history files or folders of them, or - for standard input')
    .option('--strict', 'also fail when a DAG has changed since its run')
    .addOption(outputOption())
    .action(async (paths: string[], flags: ReplayFlags, command: Command) =>
      (await load()).replay(paths, flags, command),
    );

  withSelection(topic(program, 'runs').command('export'))
    .description("Save runs' histories, with every continuation and child")
    .argument('[dag-id]', 'the same as --dag-id')
    .argument('[run-id]', 'the same as --run-id')
    .option('--to <folder>', 'where to save them', 'histories')
    .addOption(outputOption())
    .action(async (dagId: string | undefined, runId: string | undefined, flags: ExportFlags, command: Command) =>
      (await load()).exportRuns({ ...flags, dagId: dagId ?? flags.dagId, runId: runId ?? flags.runId }, command),
    );
}

function withSelection(command: Command): Command {
  return command
    .option('--dag-id <id>', "this DAG's runs on the cluster")
    .option('-r, --run-id <id>', 'this run')
    .addOption(
      new Option('--last <count>', 'this many of the latest runs (default: 10)')
        .argParser(wholeNumber(1))
        .conflicts('runId'),
    )
    .addOption(
      new Option('--open', 'every open workflow, schedulers and pools included').conflicts(['dagId', 'runId', 'last']),
    );
}
