import { SingleBar } from 'cli-progress';
import { printableLine } from './terminal.js';

export interface Progress {
  update(done: number, total: number, detail?: string): void;
  stop(): void;
}

/** A bar on a terminal's standard error, and elsewhere a line every few seconds. It shows from the first update. */
export function startProgress(label: string): Progress {
  const bar = new SingleBar({
    format: '{label} {bar} {value}/{total} {detail}',
    barCompleteChar: '█',
    barIncompleteChar: '░',
    barsize: 24,
    linewrap: true,
    noTTYOutput: true,
    notTTYSchedule: 5000,
    gracefulExit: false,
  });
  let started = false;
  return {
    update(done, total, detail = '') {
      const payload = { label: printableLine(label), detail: printableLine(detail) };
      if (!started) bar.start(total, done, payload);
      started = true;
      bar.setTotal(total);
      bar.update(done, payload);
    },
    stop: () => bar.stop(),
  };
}
