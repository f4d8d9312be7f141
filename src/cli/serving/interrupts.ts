import { EXIT_INTERRUPTED, outliveReaders } from '../exit.js';
import { say } from '../terminal.js';

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 200;

/** Resolves at the first signal to stop. A second ends the process, whose guards then end all that it started. */
export function firstInterrupt(): Promise<void> {
  outliveReaders();
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const interrupt = (): void => {
      firstAt ??= performance.now();
      resolve();
      if (performance.now() - firstAt < ECHO_MS) return;
      say('Stopped at once. Tasks that were running have lost their try.');
      process.exit(EXIT_INTERRUPTED);
    };
    process
      .on('SIGINT', interrupt)
      .on('SIGTERM', interrupt)
      .on('SIGHUP', () => resolve());
  });
}
