import type { Command } from 'commander';
import { loadSettings } from '../../settings/settings.js';
import { outputOption } from '../grammar.js';
import { overridesOf } from '../session.js';

export function addCommands(program: Command): void {
  program
    .command('check')
    .description('Load every DAG file, with no server, and say what runs and what does not')
    .argument('[folder]', 'default: the DAG folder')
    .addOption(outputOption())
    .action(async (folder, options, command) => {
      const settings = loadSettings({ ...overridesOf(command), ...(folder && { dagsFolder: folder }) });
      await (await import('../actions/check.js')).check(settings, options);
    });
}
