import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtFile } from '../../../src/settings/package-files.js';
import type { Settings } from '../../../src/settings/settings.js';
import { DagtideError } from '../../../src/spec/errors.js';
import { onLines } from '../lines.js';
import { Forker } from './forker.js';
import { airflowEnvironment, findPython, REMEDY } from './interpreter.js';

/** A first start, with no bytecode cached, takes several seconds; a plugin or secrets backend may hang for ever. */
const START_LIMIT_MS = 120_000;
/** A socket's whole path may take about 100 bytes. */
const MAX_TMPDIR_BYTES = 70;
const OUTPUT_KEPT = 2000;
/** Each holds a process and its file's memory. */
const MAX_PRELOADED = 16;

type Greeting = { server: string; pid?: number; output?: string };

/** A Python process with Airflow imported, and those that it leaves behind with a DAG file imported as well. */
export class ForkServer {
  /** Rejects with the reason why this Python cannot be used. */
  readonly ready: Promise<Forker>;
  /** When it ended, in epoch milliseconds. */
  endedAt?: number;
  private readonly folder: string;
  private readonly process: ChildProcess;
  private readonly ended: Promise<void>;
  private readonly listener = createServer((socket) => this.greet(socket));
  /** By name, least recently used first. The first server's name is empty. */
  private readonly forkers = new Map<string, Forker>();
  private announce!: (forker: Forker) => void;

  constructor(settings: Settings) {
    const python = findPython(settings);
    const temporary = Buffer.byteLength(tmpdir()) <= MAX_TMPDIR_BYTES ? tmpdir() : '/tmp';
    this.folder = mkdtempSync(join(temporary, 'dagtide-python-'));
    const options = JSON.stringify({ folder: this.folder, dagsFolder: settings.dagsFolder });
    // In a session of its own, so that Ctrl-C reaches the worker alone, which then waits for its tasks.
    this.process = spawn(python, [builtFile('worker/runners/python/main.py'), options], {
      env: airflowEnvironment(settings, python),
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    let output = '';
    const keep = (text: unknown): void => void (output = `${output}${text}`.slice(-OUTPUT_KEPT));
    for (const stream of [this.process.stdout, this.process.stderr]) stream?.setEncoding('utf8').on('data', keep);
    const giveUp = (reason: unknown): void => {
      keep(`\n${reason}`);
      this.process.kill('SIGKILL');
    };
    this.listener.on('error', giveUp).listen(join(this.folder, 'socket'));
    const limit = setTimeout(giveUp, START_LIMIT_MS, `Airflow did not load within ${START_LIMIT_MS / 1000} s`);

    this.ended = new Promise<void>((resolve) => {
      this.process.on('error', giveUp).once('close', () => resolve(this.cleanUp()));
    });
    this.ready = new Promise<Forker>((resolve, reject) => {
      this.announce = resolve;
      void this.ended.then(() => {
        const reason = output.trim().split('\n').at(-1)?.replace(/\.$/, '') || 'it ended without a word';
        reject(new DagtideError('unavailable', `Python DAG files cannot run on ${python}: ${reason}. ${REMEDY}`));
      });
    }).finally(() => clearTimeout(limit));
  }

  preloaded(name: string): Forker | undefined {
    const forker = this.forkers.get(name);
    this.forkers.delete(name);
    if (!forker?.isOpen) return undefined;
    this.forkers.set(name, forker);
    return forker;
  }

  async close(): Promise<void> {
    this.ready.catch(() => {});
    this.process.kill('SIGKILL');
    await this.ended;
  }

  private greet(socket: Socket): void {
    // A runner that is killed resets its socket, and its end is reported apart.
    socket.on('error', () => {});
    const stop = onLines(socket, (line) => {
      stop();
      socket.pause();
      const { server, pid, output } = JSON.parse(line) as Greeting;
      const forker = this.forkers.get(server);
      if (pid === undefined && this.endedAt === undefined && !forker?.isOpen) this.add(server, new Forker(socket));
      else if (pid !== undefined && forker?.isOpen) forker.adopt(socket, pid, output!);
      else socket.destroy();
    });
  }

  private add(name: string, forker: Forker): void {
    this.forkers.set(name, forker);
    if (name === '') return this.announce(forker);
    const [oldest] = [...this.forkers.keys()].filter(Boolean);
    if (this.forkers.size <= MAX_PRELOADED + 1 || oldest === undefined) return;
    this.forkers.get(oldest)?.close();
    this.forkers.delete(oldest);
  }

  private cleanUp(): void {
    this.endedAt = Date.now();
    for (const forker of this.forkers.values()) forker.close();
    this.listener.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
