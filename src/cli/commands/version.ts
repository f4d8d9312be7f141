import type { Command } from 'commander';
import { print } from '../terminal.js';

const { version } = require('dagtide/package.json') as { version: string };

export function addCommands(program: Command): void {
  program.version(version, '--version', "print dagtide's version");
  program
    .command('version')
    .description("Print dagtide's version")
    .action(() => print(version));
}
