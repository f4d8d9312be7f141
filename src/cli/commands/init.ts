import type { Command } from 'commander';
import { settingsOf } from '../session.js';

export function addCommands(program: Command): void {
  program
    .command('init')
    .description('Write a first DAG and its test into this project. It overwrites nothing')
    .action(async (_options, command) => (await import('../actions/init.js')).init(settingsOf(command)));
}
