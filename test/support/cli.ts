import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { builtFile } from '../../src/settings/package-files.js';

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface CliOptions {
  env?: Record<string, string | undefined>;
  input?: string;
}

export interface Running {
  pid: number;
  /** Both streams so far. */
  output(): string;
  /** Rejects if the command ends first. */
  waitFor(pattern: RegExp): Promise<RegExpExecArray>;
  /** To its whole process group, as a terminal sends Ctrl-C. */
  signal(signal: NodeJS.Signals): void;
  exited: Promise<Outcome>;
}

const DEVELOPERS_SETTINGS = /^(DAGTIDE_(?!TEMPORAL_CLI|PYTHON)|TEMPORAL_|AIRFLOW_|AWS_|FORCE_COLOR)/;

/** A user's project in a temporary folder, with a space in its path, where the built CLI runs as a real process. */
export class Workspace {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'dagtide test-')));
  private readonly running = new Set<Running>();

  constructor(
    files: Record<string, string | Buffer> = {},
    private readonly env: CliOptions['env'] = {},
  ) {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, content: string | Buffer): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  run(args: string[], options?: CliOptions): Promise<Outcome> {
    return this.start(args, options).exited;
  }

  /** What a command that must succeed prints with `-o json`. */
  async json(args: string[], options?: CliOptions): Promise<any> {
    const { code, stdout, stderr } = await this.run([...args, '-o', 'json'], options);
    if (code !== 0) throw new Error(`dagtide ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  start(args: string[], { env, input }: CliOptions = {}): Running {
    const inherited = Object.entries(process.env).filter(([name]) => !DEVELOPERS_SETTINGS.test(name));
    const child = spawn(process.execPath, [builtFile('src/cli/main.js'), ...args], {
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), ...this.env, ...env },
      detached: true,
    });
    child.stdin.end(input);
    const text = { stdout: '', stderr: '', both: '' };
    const watchers = new Set<() => void>();
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (chunk) => {
        text[stream] += chunk;
        text.both += chunk;
        for (const watcher of watchers) watcher();
      });
    }
    const exited = new Promise<Outcome>((resolve) => {
      child.once('exit', () => this.running.delete(running));
      child.once('close', (code) => resolve({ code, stdout: text.stdout, stderr: text.stderr }));
    });
    const running: Running = {
      pid: child.pid!,
      exited,
      output: () => text.both,
      signal: (signal) => void process.kill(-child.pid!, signal),
      waitFor: (pattern) =>
        new Promise((resolve, reject) => {
          const watcher = () => {
            const match = pattern.exec(text.both);
            if (match && watchers.delete(watcher)) resolve(match);
          };
          watchers.add(watcher);
          watcher();
          void exited.then(() => reject(new Error(`dagtide ended without printing ${pattern}:\n${text.both}`)));
        }),
    };
    this.running.add(running);
    return running;
  }

  /** A `standalone` on free ports, once it is ready. */
  async standalone(args: string[] = [], options?: CliOptions): Promise<Running & { address: string }> {
    const running = this.start(['standalone', '--port', '0', '--temporal-port', '0', ...args], options);
    await running.waitFor(/^Ready/m);
    await running.waitFor(/^Registered/m);
    const [, address] = await running.waitFor(/Temporal +(127\.0\.0\.1:\d+)/);
    return { ...running, address: address! };
  }

  /** Kills what still runs, and removes the folder. */
  async close(): Promise<void> {
    for (const running of this.running) {
      running.signal('SIGKILL');
      await running.exited;
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
