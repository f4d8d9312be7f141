import { once } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import type { LogWriter } from '../../store/store.js';
import { printable } from '../terminal.js';

/** A longer line is printed before its end has come. */
const HELD_LENGTH = 64 * 1024;

/** Prints a log in whole lines, with no control sequences, and no faster than the reader takes it. */
export function logPrinter(stream: NodeJS.WriteStream, prefix = ''): LogWriter {
  const decoder = new StringDecoder();
  let held = '';
  const emit = async (lines: string): Promise<void> => {
    const text = printable(lines);
    const shown = prefix && text.replace(/\n?$/, '\n').replace(/[^\n]*\n/g, (line) => prefix + line);
    if (lines !== '' && !stream.write(shown || text)) await once(stream, 'drain');
  };
  return {
    write(chunk) {
      const text = held + decoder.write(chunk);
      // A carriage return at the very end may be the first half of a line end.
      const lineEnd = Math.max(text.lastIndexOf('\n'), text.slice(0, -1).lastIndexOf('\r')) + 1;
      const end = text.length - lineEnd > HELD_LENGTH ? text.length : lineEnd;
      held = text.slice(end);
      return emit(text.slice(0, end));
    },
    close: () => emit(held + decoder.end()),
  };
}
