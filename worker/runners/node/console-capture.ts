import { AsyncLocalStorage } from 'node:async_hooks';
import { format } from 'node:util';

type Sink = (chunk: string | Buffer) => void;

const current = new AsyncLocalStorage<Sink | undefined>();
let isInstalled = false;

/** Sends what `work` prints to `sink`, while the rest of this process prints as before. */
export function captureConsole<Result>(sink: Sink, work: () => Result): Result {
  if (!isInstalled) install();
  // The sink's own output, such as an echo to the terminal, must not come back to it.
  return current.run((chunk) => current.run(undefined, sink, chunk), work);
}

function install(): void {
  isInstalled = true;
  for (const stream of [process.stdout, process.stderr]) {
    const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const sink = current.getStore();
      if (!sink) return write(chunk, ...rest);
      sink(typeof chunk === 'string' ? chunk : Buffer.from(chunk));
      const done = rest.at(-1);
      if (typeof done === 'function') process.nextTick(done);
      return true;
    };
  }
  // A test runner's console does not go through those streams.
  for (const level of ['log', 'info', 'warn', 'error', 'debug'] as const) {
    const show = console[level].bind(console);
    console[level] = (...args: unknown[]): void => {
      const sink = current.getStore();
      if (sink) sink(`${format(...args)}\n`);
      else show(...args);
    };
  }
}
