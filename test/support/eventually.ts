import { setTimeout as pause } from 'node:timers/promises';

/** Tries until `check` stops throwing, and gives its result. */
export async function eventually<Result>(check: () => Result | Promise<Result>, timeoutMs = 60_000): Promise<Result> {
  for (const giveUpAt = Date.now() + timeoutMs; ; await pause(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    }
  }
}
