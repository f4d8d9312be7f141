const NEWLINE = 0x0a;

/** The last line of a stream, in bounded memory. */
export class LastLine {
  private chunks: Buffer[] = [];
  private ended = false;
  /** The line's full length, which may be more than was kept. */
  bytes = 0;

  constructor(private readonly maxBytes: number) {}

  add(chunk: Buffer): void {
    if (chunk.length === 0) return;
    const endsLine = chunk.at(-1) === NEWLINE;
    const body = endsLine ? chunk.subarray(0, -1) : chunk;
    const start = body.lastIndexOf(NEWLINE) + 1;
    if (start > 0 || this.ended) {
      this.chunks = [];
      this.bytes = 0;
    }
    this.ended = endsLine;
    this.bytes += body.length - start;
    if (this.bytes <= this.maxBytes) this.chunks.push(body.subarray(start));
    else this.chunks = [];
  }

  /** Without trailing white space, as in Airflow. Undefined when the line was too long to keep. */
  text(): string | undefined {
    return this.bytes > this.maxBytes ? undefined : Buffer.concat(this.chunks).toString().trimEnd();
  }
}
