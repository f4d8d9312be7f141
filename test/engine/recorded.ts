import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export function recorded(name: string): any[] {
  const text = readFileSync(join(__dirname, '../fixtures/airflow-cases', `${name}.jsonl`), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
