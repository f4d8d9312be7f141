#!/usr/bin/env node
import { Command } from 'commander';
import * as assets from './commands/assets.js';
import * as backfill from './commands/backfill.js';
import * as check from './commands/check.js';
import * as connections from './commands/connections.js';
import * as dagSchedules from './commands/dag-schedules.js';
import * as dags from './commands/dags.js';
import * as db from './commands/db.js';
import * as init from './commands/init.js';
import * as openRuns from './commands/open-runs.js';
import * as pools from './commands/pools.js';
import * as python from './commands/python.js';
import * as register from './commands/register.js';
import * as repair from './commands/repair.js';
import * as replay from './commands/replay.js';
import * as serving from './commands/serving.js';
import * as taskTest from './commands/task-test.js';
import * as tasks from './commands/tasks.js';
import * as variables from './commands/variables.js';
import * as version from './commands/version.js';
import * as web from './commands/web.js';
import { exitCodeOf, exitWhenFlushed, exitWhenReaderLeaves, reportError } from './exit.js';
import { addSettingOptions } from './session.js';

/** Each only declares its commands, and loads what they need when one runs. */
const commandModules: { addCommands(program: Command): void }[] = [
  init,
  serving,
  web,
  check,
  register,
  dags,
  dagSchedules,
  tasks,
  taskTest,
  repair,
  openRuns,
  backfill,
  assets,
  variables,
  connections,
  pools,
  replay,
  python,
  db,
  version,
];

const program = new Command('dagtide')
  .description("Airflow's DAGs, run durably by Temporal.")
  .exitOverride()
  .showHelpAfterError('Add --help to see the usage.')
  .configureHelp({ showGlobalOptions: true });
addSettingOptions(program);
for (const commands of commandModules) commands.addCommands(program);

exitWhenReaderLeaves();
program
  .parseAsync()
  .catch((error: unknown) => {
    reportError(error, program.opts().verbose === true);
    process.exitCode = exitCodeOf(error);
  })
  .finally(exitWhenFlushed);
