import type { Readable } from 'node:stream';

/** Calls `receive` with each line, until the returned function is called. Unlike readline, only `\n` ends a line. */
export function onLines(stream: Readable, receive: (line: string) => void): () => void {
  let begun = '';
  const read = (text: string): void => {
    const lines = text.split('\n');
    lines[0] = begun + lines[0];
    begun = lines.pop()!;
    for (const line of lines) receive(line);
  };
  if (stream.readableEncoding === null) stream.setEncoding('utf8');
  stream.on('data', read).resume();
  return () => void stream.off('data', read);
}
