import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Workspace } from '../support/cli.js';

const root = join(__dirname, '../..');
const pages = [
  ...readdirSync(root).filter((name) => name.endsWith('.md')),
  ...readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : [])),
].map((name) => ({ name, text: readFileSync(join(root, name), 'utf8') }));

const blocksOf = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, 'gm'))].map(([, code]) => code);

const samples = pages.flatMap(({ name, text }) =>
  blocksOf(text, 'ts').map((code, at) => {
    const kind = /^(test|describe)\(/m.test(code) ? '.test' : '';
    return [`dags/${name.replace(/\W/g, '_')}_${at + 1}${kind}.ts`, code];
  }),
);

const compiler = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8')).compilerOptions;
const workspace = new Workspace({
  ...Object.fromEntries(samples),
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      ...compiler,
      module: 'preserve',
      moduleDetection: 'force',
      noEmit: true,
      noUnusedLocals: false,
      noUnusedParameters: false,
      rootDir: '/',
      types: ['node', 'jest'],
      typeRoots: [join(root, 'node_modules/@types')],
      paths: {
        ...Object.fromEntries(Object.entries<string[]>(compiler.paths).map(([name, [to]]) => [name, [join(root, to)]])),
        '@jest/globals': [join(root, 'node_modules/@jest/globals')],
      },
    },
    include: ['dags'],
  }),
});
afterAll(() => workspace.close());

test('every TypeScript sample compiles', () => {
  expect(samples.length).toBeGreaterThan(10);
  const { stdout, status } = spawnSync(join(root, 'node_modules/.bin/tsc'), [], {
    cwd: workspace.folder,
    encoding: 'utf8',
  });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});

test('every sample loads as a DAG file', async () => {
  const { errors, dags } = JSON.parse((await workspace.run(['check', '-o', 'json'])).stdout);
  expect(dags.length).toBeGreaterThan(10);
  // Pages may use the same id for their examples.
  expect(errors.filter(({ message }) => !message.includes('is a duplicate'))).toEqual([]);
});

test('every link between pages leads to a file and a heading', () => {
  const anchorsOf = (path: string) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap(({ name, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const path = file ? join(root, dirname(name), file) : join(root, name);
        return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
      })
      .map(([link]) => `${name}: ${link}`),
  );
  expect(broken).toEqual([]);
});
