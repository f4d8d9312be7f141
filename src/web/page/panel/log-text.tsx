import Anser from 'anser';
import type { ComponentChild, VNode } from 'preact';
import { useMemo } from 'preact/hooks';

const ESCAPE = '\u001b';
const LOOKS = [
  ['muted', /^\s+at \S/],
  ['ansi-red', /\b(ERROR|CRITICAL|FATAL|Traceback)\b|^\w*(Error|Exception)\b/],
  ['ansi-yellow', /\bWARN(ING)?\b/],
] as const;
/** A level is named near the start of its line. */
const PREFIX_LENGTH = 100;

/** Log lines as text, coloured as a terminal would, or else by their severity. */
export function LogText({ text }: { text: string }): VNode {
  return useMemo(() => {
    // A progress bar redraws its line after each carriage return.
    const lines = text
      .split(/(?<=\n)/)
      .map((line) => line.replace(/\r+(\n?)$/, '$1'))
      .map((line) => line.slice(line.lastIndexOf('\r') + 1));
    return <pre>{text.includes(ESCAPE) ? byEscapes(lines.join('')) : bySeverity(lines)}</pre>;
  }, [text]);
}

function byEscapes(text: string): ComponentChild[] {
  return Anser.ansiToJson(text, { use_classes: true, remove_empty: true }).map(({ content, fg }) =>
    fg ? <span class={fg.replace('bright-', '')}>{content}</span> : content,
  );
}

function bySeverity(lines: string[]): ComponentChild[] {
  const stretches: { look?: string; text: string }[] = [];
  for (const line of lines) {
    const look = LOOKS.find(([, pattern]) => pattern.test(line.slice(0, PREFIX_LENGTH)))?.[0];
    const last = stretches.at(-1);
    if (last && last.look === look) last.text += line;
    else stretches.push({ look, text: line });
  }
  return stretches.map(({ look, text }) => (look ? <span class={look}>{text}</span> : text));
}
