import { bash, dag, empty, sh } from 'dagtide';

dag('commands', () => {
  bash('devices', 'echo one > /dev/stdout; echo two > /dev/stderr; sleep 0.01 & wait; echo three | tee /dev/stderr');
  bash('fresh', 'ls -A | wc -l; touch left; pwd');
  bash('beside', 'ls commands.ts', { cwd: '.' });
  bash('relative', './commands.ts');
  bash('no_program', 'no_such_program');
  bash('no_folder', 'true', { cwd: 'nowhere' });
  bash('long', () => sh`printf %s ${'x'.repeat(3_000_000)} | wc -c`);
  bash('own_descriptor', 'exec 3>/dev/null\necho lost >&3\nexec 3>&-\necho kept');
  bash('no_stdin', 'cat; echo read nothing');
  bash('own_skip', 'exit 3', { skipOnExitCode: [3, 4] });
  bash('no_skip', 'exit 99', { skipOnExitCode: null });
  bash('killed', 'kill -KILL $$');
  bash('unquoted', (() => 'echo no') as any, { retries: 1 });
  bash('env', 'echo "$FROM|$N|${UNSET-unset}"', {
    env: { PATH: '/nowhere', FROM: bash('source', 'echo "a  b"'), N: 1, UNSET: undefined },
  });
});

dag('endless_line', () => {
  const command = 'head -c 17000000 /dev/zero | tr "\\0" x';
  bash('leaf', command);
  bash('parent', command).before(empty('child'));
});

dag('inline_command', () => {
  bash('tree', ({ conf }) => sh`(sleep 300 & echo $! >> ${conf.file}); sleep 300 & echo $$ $! >> ${conf.file}; wait`, {
    inline: true,
    executionTimeout: '1500ms',
  });
});
