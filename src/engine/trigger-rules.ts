import type { FinalState, TriggerRule } from '../spec/states.js';

/** Task instances by state. `open` ones have not finished. */
export type Counts = Record<FinalState | 'open', number>;

export type Verdict = 'run' | 'wait' | 'skipped' | 'upstream_failed';

export function noCounts(): Counts {
  return { open: 0, success: 0, failed: 0, skipped: 0, upstream_failed: 0 };
}

/**
 * Airflow's answer for a task with at least one parent. `setups` are the setup tasks among `parents`.
 * Only whether a count is zero matters, which lets the plan ignore most changes to a large mapped parent.
 */
export function applyRule(rule: TriggerRule, parents: Counts, setups: Counts): Verdict {
  const open = parents.open > 0;
  const success = parents.success > 0;
  const skipped = parents.skipped > 0;
  const failure = hasFailure(parents);
  const whenDone = (verdict: Verdict): Verdict => (open ? 'wait' : verdict);

  switch (rule) {
    case 'always':
      return 'run';
    case 'all_done':
      return whenDone('run');
    case 'all_success':
      if (failure) return 'upstream_failed';
      return skipped ? 'skipped' : whenDone('run');
    case 'all_failed':
      return success || skipped ? 'skipped' : whenDone('run');
    case 'all_skipped':
      return success || failure ? 'skipped' : whenDone('run');
    case 'all_done_min_one_success':
      return skipped ? 'skipped' : whenDone(success ? 'run' : 'upstream_failed');
    case 'all_done_setup_success':
      if (setups.success > 0) return whenDone('run');
      if (hasFailure(setups)) return whenDone('upstream_failed');
      return whenDone(setups.skipped > 0 ? 'skipped' : 'run');
    case 'one_success':
      return success ? 'run' : whenDone(failure ? 'upstream_failed' : 'skipped');
    case 'one_failed':
      return failure ? 'run' : whenDone('skipped');
    case 'one_done':
      return success || parents.failed > 0 ? 'run' : whenDone('skipped');
    case 'none_failed':
      return failure ? 'upstream_failed' : whenDone('run');
    case 'none_failed_min_one_success':
      return failure ? 'upstream_failed' : whenDone(success ? 'run' : 'skipped');
    case 'none_skipped':
      return skipped ? 'skipped' : whenDone('run');
  }
}

export function hasFailure(counts: Counts): boolean {
  return counts.failed + counts.upstream_failed > 0;
}

/** Whether a task under this rule may start while a parent still runs. */
export function startsEarly(rule: TriggerRule): boolean {
  return rule === 'always' || rule.startsWith('one_');
}
