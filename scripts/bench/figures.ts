export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toPrecision(3)} s`;
}

export function ratio(value: number): string {
  return `${value.toPrecision(3)}x`;
}

/** As Markdown, so that it can go into the manual as it is. */
export function printTable(title: string, headings: string[], rows: string[][]): void {
  const widths = headings.map((heading, at) => Math.max(heading.length, 3, ...rows.map((row) => row[at]!.length)));
  const line = (cells: string[]): string => `| ${cells.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`;
  const rule = widths.map((width) => '-'.repeat(width));
  console.log(['', `### ${title}`, '', ...[headings, rule, ...rows].map(line)].join('\n'));
}
