import { Option, type Command } from 'commander';
import { outputOption, topic } from '../grammar.js';
import { storeOf } from '../session.js';

const actions = (): Promise<typeof import('../actions/connections.js')> => import('../actions/connections.js');

export function addCommands(program: Command): void {
  const connections = topic(program, 'connections');
  connections
    .command('list')
    .description('List connections, with their secrets masked')
    .option('--conn-id <id>', 'only this connection')
    .addOption(outputOption())
    .action(async (options, command) => (await actions()).list(await storeOf(command), options));
  connections
    .command('get')
    .description('Print a connection, secrets included')
    .argument('<conn_id>')
    .addOption(outputOption())
    .action(async (connId, options, command) => (await actions()).get(await storeOf(command), connId, options));
  addSaving(connections.command('add').description('Create a connection'), { replace: false });
  addSaving(connections.command('set').description('Create a connection, or replace it'), { replace: true });
  connections
    .command('delete')
    .description('Delete a connection')
    .argument('<conn_id>')
    .action(async (connId, _options, command) =>
      (await actions()).remove(await storeOf(command, { writes: true }), connId),
    );
  connections
    .command('import')
    .description("Import a .json, .yaml or .env file, such as Airflow's export")
    .argument('<file>', 'the file, or - for JSON on standard input')
    .option('--overwrite', 'replace connections that exist')
    .action(async (file, options, command) =>
      (await actions()).importFile(await storeOf(command, { writes: true }), file, options),
    );
  connections
    .command('export')
    .description('Export the stored connections, secrets included')
    .argument('<file>', 'the file, or - for standard output')
    .addOption(new Option('--file-format <format>', "default: by the file's name").choices(['json', 'yaml', 'env']))
    .addOption(
      new Option('--serialization-format <form>', 'of each line of an env file')
        .choices(['uri', 'json'])
        .default('uri'),
    )
    .action(async (file, options, command) => (await actions()).exportFile(await storeOf(command), file, options));
}

function addSaving(saving: Command, { replace }: { replace: boolean }): void {
  const fields = [
    'connUri',
    'connType',
    'connHost',
    'connLogin',
    'connPassword',
    'connSchema',
    'connPort',
    'connExtra',
  ];
  saving
    .argument('<conn_id>')
    .option('--conn-uri <uri>', 'all of it as a URI, or - to read that from standard input')
    .addOption(
      new Option('--conn-json <json>', 'all of it as JSON, or - to read that from standard input').conflicts(fields),
    )
    .option('--conn-type <type>', 'such as postgres or http')
    .option('--conn-host <host>')
    .option('--conn-login <login>')
    .option('--conn-password <password>')
    .option('--conn-schema <schema>')
    .option('--conn-port <port>')
    .option('--conn-extra <json>', 'further settings, as a JSON object')
    .option('--conn-description <text>')
    .action(async (connId, options, command) =>
      (await actions()).save(await storeOf(command, { writes: true }), connId, { ...options, replace }),
    );
}
