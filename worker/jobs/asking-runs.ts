import { setTimeout as pause } from 'node:timers/promises';
import { isGrpcServiceError } from '@temporalio/client';
import { isDagtideError } from '../../src/spec/errors.js';
import type { Ask, RequestName } from '../../src/spec/runner-messages.js';
import type { RunCode } from '../runners/runner.js';
import type { WorkerParts } from '../worker-parts.js';

const ASKED_OF_RUNS = new Set<RequestName>(['pullXCom', 'pullOtherXCom', 'readRuns', 'triggerRun']);
const PATIENCE_MS = 120_000;
const LONGEST_PAUSE_MS = 2000;
/** Cancelled, unknown, deadline exceeded, resource exhausted, internal and unavailable: what a restart or a rush gives. */
const PASSING_GRPC_CODES = [1, 2, 4, 8, 13, 14];

/** A try is worth more than a wait, so what a job asks of runs outlasts a change of workers or a server's restart. */
export function askingRunsPatiently({ whileAnswering }: WorkerParts, run: RunCode): RunCode {
  return (job, host) => {
    const ask: Ask = async (name, argument) => {
      if (!ASKED_OF_RUNS.has(name)) return host.ask(name, argument);
      // A reset that went through unheard would clear its run a second time.
      const giveUpAt = 'reset' in argument && argument.reset ? 0 : Date.now() + PATIENCE_MS;
      for (let attempt = 1; ; attempt++) {
        try {
          return await whileAnswering(() => host.ask(name, argument));
        } catch (error) {
          if (!mayPass(error) || host.signal.aborted || Date.now() > giveUpAt) throw error;
          await pause(Math.min(200 * attempt, LONGEST_PAUSE_MS));
        }
      }
    };
    return run(job, { ...host, ask });
  };
}

function mayPass(error: unknown): boolean {
  const cause = (error as Error).cause ?? error;
  return isDagtideError(error, 'unavailable') || (isGrpcServiceError(cause) && PASSING_GRPC_CODES.includes(cause.code));
}
