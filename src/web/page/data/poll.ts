import { refreshes } from './request.js';

/**
 * Calls `step` now, and again after the pause in milliseconds that it gives, or at once after a change.
 * Calls never overlap, and a hidden page makes none. Gives the function that stops it.
 */
export function poll(step: (signal: AbortSignal) => Promise<number>): () => void {
  const controller = new AbortController();
  const { signal } = controller;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let phase: 'idle' | 'busy' | 'overtaken' = 'idle';
  const run = async (): Promise<void> => {
    clearTimeout(timer);
    if (phase !== 'idle') return void (phase = 'overtaken');
    phase = 'busy';
    const pause = await step(signal);
    const wasOvertaken = phase !== 'busy';
    phase = 'idle';
    if (!signal.aborted) timer = setTimeout(runIfSeen, wasOvertaken ? 0 : pause);
  };
  const runIfSeen = (): void => void (document.hidden || run());
  const stopListening = refreshes.listen(runIfSeen);
  document.addEventListener('visibilitychange', runIfSeen, { signal });
  void run();
  return () => {
    controller.abort();
    clearTimeout(timer);
    stopListening();
  };
}
