import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';

/** Starts with a control character, so that ordinary output is never held back as its possible beginning. */
export const END_MARK = `\u001e${randomUUID()}\u001f`;
const MARK = Buffer.from(END_MARK);

export interface JobOutput {
  /** Resolves once all up to the end mark, or to the end of the stream, has been logged. */
  whole: Promise<void>;
  detach(): void;
}

/** Passes a runner's output to a log, no faster than the log takes it. */
export function copyOutput(output: Readable, log: (chunk: Buffer) => Promise<void>): JobOutput {
  let held: Buffer = Buffer.alloc(0);
  let written: Promise<unknown> = Promise.resolve();
  let attached = true;
  let resolveWhole!: () => void;
  const whole = new Promise<void>((resolve) => (resolveWhole = resolve));

  const write = (chunk: Buffer): void => {
    if (chunk.length === 0) return;
    output.pause();
    written = written.then(() => log(chunk)).then(() => attached && output.resume());
  };
  const detach = (): void => {
    if (!attached) return;
    write(held);
    attached = false;
    // With no listener, what a stray process prints later is dropped.
    output.off('data', read).off('close', detach).off('end', detach).resume();
    void written.then(resolveWhole);
  };
  const read = (chunk: Buffer): void => {
    const data = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
    const end = data.indexOf(MARK);
    if (end !== -1) {
      held = data.subarray(0, end);
      return detach();
    }
    const begun = data.lastIndexOf(MARK[0]!);
    const cut = begun !== -1 && data.length - begun < MARK.length ? begun : data.length;
    held = data.subarray(cut);
    write(data.subarray(0, cut));
  };

  output.on('data', read).on('close', detach).on('end', detach).resume();
  if (output.destroyed) detach();
  return { whole, detach };
}
