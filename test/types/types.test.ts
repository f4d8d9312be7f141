import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

test('what should compile does, and what is marked as an error does not', () => {
  const compiler = join(__dirname, '../../node_modules/.bin/tsc');
  const { stdout } = spawnSync(compiler, ['--pretty', 'false'], { cwd: __dirname, encoding: 'utf8' });
  expect(stdout.split('\n').filter((line) => /error TS/.test(line))).toEqual([
    expect.stringMatching(/^canary\.check\.ts\(4,\d+\): error TS2345/),
  ]);
});
