import { inspect } from 'node:util';

export const MASK = '***';

const MASK_BYTES = Buffer.from(MASK);
const NOTHING: Buffer = Buffer.alloc(0);
/** Masking less would blot out ordinary words and numbers, and so give the secret away. */
const SHORTEST_SECRET = 4;
const SHORTEST_LINE = 16;
const EVERYDAY_WORD = /^(true|false|null|none|airflow|dagtide)$/i;

type Span = [start: number, end: number];

/** Replaces secrets with `***`, in whole texts and in one stream of chunks. */
export class Masker {
  private readonly secrets = new Set<string>();
  private readonly patterns = new Map<string, Buffer>();
  /** The end of the stream so far, which may be the start of a secret. */
  private held = NOTHING;
  /** How much of `held` belongs to a secret whose mask has already been written. */
  private masked = 0;

  add(secret: string): void {
    if (this.secrets.has(secret)) return;
    this.secrets.add(secret);
    const whole = secret.trim();
    if (Buffer.byteLength(whole) < SHORTEST_SECRET || EVERYDAY_WORD.test(whole)) return;
    // A key of many lines is often printed indented, or with other line ends.
    const lines = whole.split('\n').map((line) => line.trim());
    for (const form of [...encodingsOf(whole), ...lines.filter((line) => line.length >= SHORTEST_LINE)]) {
      this.patterns.set(form, Buffer.from(form));
    }
  }

  mask(text: string): string {
    if (this.patterns.size === 0) return text;
    const data = Buffer.from(text);
    return this.render(data, 0, data.length).output.toString();
  }

  /** Holds back only an ending that could be the start of a secret. */
  maskChunk(chunk: Buffer): Buffer {
    if (this.patterns.size === 0) return chunk;
    const data = this.held.length === 0 ? chunk : Buffer.concat([this.held, chunk]);
    return this.release(data, this.startOfUnfinished(data));
  }

  /** What was held back, at the end of the stream. */
  flush(): Buffer {
    return this.held.length === 0 ? NOTHING : this.release(this.held, this.held.length);
  }

  private release(data: Buffer, end: number): Buffer {
    const { output, maskedTo } = this.render(data, this.masked, end);
    this.held = Buffer.from(data.subarray(end));
    this.masked = Math.max(0, maskedTo - end);
    return output;
  }

  /** `data` from `from` to `end`, with one mask for each run of overlapping secrets that starts before `end`. */
  private render(data: Buffer, from: number, end: number): { output: Buffer; maskedTo: number } {
    const parts: Buffer[] = [];
    let position = from;
    for (const [start, stop] of this.spansIn(data)) {
      if (start >= end) break;
      if (start >= position) parts.push(data.subarray(position, start), MASK_BYTES);
      position = Math.max(position, stop);
    }
    const rest = data.subarray(position, end);
    return { output: parts.length === 0 ? rest : Buffer.concat([...parts, rest]), maskedTo: position };
  }

  private spansIn(data: Buffer): Span[] {
    const spans: Span[] = [];
    for (const pattern of this.patterns.values()) {
      for (let at = data.indexOf(pattern); at !== -1; at = data.indexOf(pattern, at + 1)) {
        spans.push([at, at + pattern.length]);
      }
    }
    return spans.toSorted((a, b) => a[0] - b[0]);
  }

  private startOfUnfinished(data: Buffer): number {
    let earliest = data.length;
    for (const pattern of this.patterns.values()) {
      const firstByte = pattern.readUInt8();
      let at = data.indexOf(firstByte, Math.max(0, data.length - pattern.length + 1));
      for (; at !== -1 && at < earliest; at = data.indexOf(firstByte, at + 1)) {
        if (pattern.compare(data, at, data.length, 0, data.length - at) === 0) earliest = at;
      }
    }
    return earliest;
  }
}

/** The secret as JavaScript, Python and shells commonly print it. */
function encodingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const hex = (character: string, digits: number): string => character.charCodeAt(0).toString(16).padStart(digits, '0');
  const url = encodeURIComponent(bytes.toString());
  const strictUrl = url.replace(/[!'()*]/g, (character) => `%${hex(character, 2).toUpperCase()}`);
  const json = JSON.stringify(secret).slice(1, -1);
  return [
    secret,
    url,
    strictUrl,
    strictUrl.replaceAll('%2F', '/'),
    strictUrl.replaceAll('%20', '+'),
    encodeURI(bytes.toString()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    json,
    json.replace(/[\u007f-\uffff]/g, (character) => `\\u${hex(character, 4)}`),
    inspect(secret, { breakLength: Infinity, maxStringLength: null }).slice(1, -1),
    secret.replaceAll("'", String.raw`'\''`),
    bytes.toString('base64').replace(/=+$/, ''),
  ];
}
