import { retryDelayMs, retryPolicy } from '../../src/engine/retry-policy.js';
import { applyRule, noCounts } from '../../src/engine/trigger-rules.js';
import { recorded } from './recorded.js';
import { simulate } from './simulate.js';

function count(states: string[]) {
  const counts = noCounts();
  for (const state of states) counts[state === 'not_finished' ? 'open' : state]++;
  return counts;
}

test('every recorded trigger rule gives the same verdict', () => {
  const cases = recorded('trigger-rules');
  const verdicts = cases.map(({ id, rule, parents, setupParents = [] }) => [
    id,
    applyRule(rule, count([...parents, ...setupParents]), count(setupParents)),
  ]);
  expect(verdicts).toEqual(cases.map((row) => [row.id, row.expect]));
});

test('every recorded graph ends the same, oldest or newest task first', () => {
  for (const graph of recorded('graphs')) {
    const expected = { id: graph.id, complete: true, run: graph.expect.run, tasks: graph.expect.tasks };
    expect({ id: graph.id, ...simulate(graph) }).toEqual(expected);
    expect({ id: graph.id, ...simulate(graph, (running) => running.length - 1) }).toEqual(expected);
  }
});

test("Airflow's races have one answer: a skip by a branch wins, and otherwise a failure beats a skip", () => {
  const answers = recorded('order-dependent').map((graph) => {
    const result = simulate(graph);
    expect(simulate(graph, (running) => running.length - 1)).toEqual(result);
    return [graph.id, result.tasks.child];
  });
  expect(Object.fromEntries(answers)).toEqual({
    'race-all_success-skip-and-failure': 'upstream_failed',
    'race-all_success-mapped-skip-and-failure': 'upstream_failed',
    'race-branch-and-failed-parent': 'skipped',
    'race-branch-and-one_success-child': 'skipped',
    'race-branch-and-always-child': 'skipped',
    'race-short-circuit-and-failed-parent': 'skipped',
    'race-mapped-one_success-before-its-list': ['success'],
    'race-mapped-skipped-list-and-failed-parent': 'upstream_failed',
    'race-mapped-failed-list-under-skipping-rule': 'upstream_failed',
    'race-indirect-setups-skip-and-failure': 'upstream_failed',
  });
});

test.each(recorded('tasks').filter(({ kind }) => kind === 'retryDelay'))('$id', ({ given, expect: { delays } }) => {
  const retry = {
    retries: 5,
    delayMs: given.retryDelaySeconds * 1000,
    exponentialBackoff: given.exponentialBackoff || undefined,
    maxDelayMs: given.maxRetryDelaySeconds && given.maxRetryDelaySeconds * 1000,
  };
  for (const { afterTry, minSeconds, maxSeconds } of delays) {
    const seconds = Array.from({ length: 2000 }, (_, run) => retryDelayMs(retry, afterTry, `run ${run}`) / 1000);
    expect([Math.min(...seconds), Math.max(...seconds)]).toEqual([minSeconds, maxSeconds]);
  }
});

test('no retries is one attempt, never the unlimited that Temporal reads into 0', () => {
  expect(retryPolicy(undefined, 1, 1)).toEqual({ maximumAttempts: 1 });
  expect(retryPolicy({ retries: 2, delayMs: 300_000 }, 1, 3)).toEqual({
    maximumAttempts: 3,
    initialInterval: 300_000,
    backoffCoefficient: 1,
  });
});
