import type { LinkKind, TaskNode } from './graph.js';
import { applyRule, type Counts, hasFailure, noCounts, type Verdict } from './trigger-rules.js';

/** The states of the instances that a task instance is linked to. */
export type Tally = Partial<Record<LinkKind, Counts>>;

const NONE = noCounts();

/**
 * What becomes of a task instance. Unlike Airflow's scheduler, it answers only what no later event could overturn,
 * so the order in which tasks finish never matters.
 */
export function judge(node: TaskNode, counts: (kind: LinkKind) => Counts | undefined, skippedBy: boolean): Verdict {
  if (skippedBy) return 'skipped';
  if ((counts('skipper') ?? NONE).open > 0) return 'wait';

  const list = counts('list') ?? NONE;
  if (hasFailure(list)) return 'upstream_failed';
  if (list.open > 0) return 'wait';

  const verdict = judgeByParents(node, counts);
  return verdict === 'run' && list.skipped > 0 ? 'skipped' : verdict;
}

function judgeByParents(node: TaskNode, counts: (kind: LinkKind) => Counts | undefined): Verdict {
  if (node.parents.length === 0 || node.rule === 'always') return 'run';

  const setups = counts('setup') ?? NONE;
  if (hasFailure(setups)) return 'upstream_failed';
  if (setups.open > 0) return 'wait';
  if (setups.skipped > 0) return 'skipped';

  const parents = counts('parent') ?? NONE;
  const verdict = applyRule(node.rule, parents, counts('parentSetup') ?? NONE);
  const failureMayFollow = node.rule === 'all_success' && verdict === 'skipped' && parents.open > 0;
  return failureMayFollow ? 'wait' : verdict;
}

export function addCounts(a: Counts | undefined, b: Counts | undefined): Counts | undefined {
  if (!a || !b) return a ?? b;
  return {
    open: a.open + b.open,
    success: a.success + b.success,
    failed: a.failed + b.failed,
    skipped: a.skipped + b.skipped,
    upstream_failed: a.upstream_failed + b.upstream_failed,
  };
}
