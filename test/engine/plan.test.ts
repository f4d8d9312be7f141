import fc from 'fast-check';
import { Heap } from '../../src/engine/heap.js';
import { elementsAt, listLength } from '../../src/engine/mapping.js';
import { packRecord, unpackRecord } from '../../src/engine/packed-snapshot.js';
import { TRIGGER_RULES } from '../../src/spec/states.js';
import { simulate } from './simulate.js';

const outcome = fc.constantFrom('succeed', 'succeed', 'succeed', 'fail', 'skip');
const draft = fc.record({
  parents: fc.array(fc.nat(), { maxLength: 3 }),
  triggerRule: fc.oneof(fc.constant('all_success'), fc.constantFrom(...TRIGGER_RULES)),
  does: fc.oneof(outcome, fc.constantFrom('branch', 'shortCircuit', 'mapped')),
  role: fc.constantFrom(undefined, undefined, undefined, 'setup', 'teardown'),
  returns: fc.array(outcome, { maxLength: 3 }),
  byIndex: fc.array(outcome, { minLength: 3, maxLength: 3 }),
  ignoreDownstreamTriggerRules: fc.boolean(),
  choice: fc.nat(),
  grouped: fc.boolean(),
});

/** Task 0 makes the list of one mapped group, which holds some of the tasks after it. */
const randomGraph = fc.array(draft, { minLength: 2, maxLength: 12 }).map((drafts) => ({
  groups: [{ id: 'g', expand: { kind: 'xcom', taskId: 't0', key: 'return_value' } }],
  tasks: drafts.map((task, at) => {
    const upstream = at === 0 ? [] : [...new Set(task.parents.map((parent) => `t${parent % at}`))];
    const group = at > 0 && task.grouped && task.does !== 'mapped' ? 'g' : undefined;
    const does = task.does === 'mapped' && upstream.length === 0 ? 'succeed' : task.does;
    const byIndex = group && does === 'succeed' ? task.byIndex : undefined;
    const choose = [`t${task.choice % drafts.length}`];
    return { ...task, id: `t${at}`, upstream, over: upstream[0], group, does, byIndex, choose };
  }),
}));

test('every run ends, in the same states whatever the order and however often the plan is rebuilt', () => {
  fc.assert(
    fc.property(randomGraph, fc.infiniteStream(fc.nat()), fc.boolean(), (graph, picks, rebuild) => {
      const result = simulate(graph);
      expect(result.complete).toBe(true);
      expect(simulate(graph, (running) => picks.next().value % running.length, rebuild)).toEqual(result);
    }),
    { seed: 7, numRuns: 3000 },
  );
});

test('each index of a mapped group is judged on its own parents', () => {
  const inGroup = (id, upstream, more = {}) => ({ id, upstream, group: 'g', does: 'succeed', ...more });
  const { tasks } = simulate({
    groups: [{ id: 'g', expand: { kind: 'literal', length: 3 } }],
    tasks: [
      inGroup('first', [], { byIndex: ['succeed', 'succeed', 'fail'] }),
      inGroup('pick', ['first'], { does: 'branch', chooseByIndex: [['left'], ['right']] }),
      inGroup('left', ['pick']),
      inGroup('right', ['pick']),
      inGroup('join', ['left', 'right'], { triggerRule: 'one_success' }),
      { id: 'after', upstream: ['join'], triggerRule: 'all_done', does: 'succeed' },
    ],
  });
  expect(tasks).toMatchObject({
    left: ['success', 'skipped', 'upstream_failed'],
    right: ['skipped', 'success', 'upstream_failed'],
    join: ['success', 'success', 'upstream_failed'],
    after: 'success',
  });
});

test('a failure runs down a chain of 20,000 tasks', () => {
  const tasks = Array.from({ length: 20_000 }, (_, at) => ({
    id: `t${at}`,
    upstream: at === 0 ? [] : [`t${at - 1}`],
    does: 'fail',
  }));
  expect(simulate({ tasks }).tasks.t19999).toBe('upstream_failed');
});

test('a product, a zip and a concatenation address the elements that the real lists would give', () => {
  const literal = (length) => ({ kind: 'literal', length }) as const;
  const all = (list) =>
    Array.from({ length: listLength(list, () => 0) }, (_, index) =>
      elementsAt(list, index, () => 0)
        .map(({ offset }) => offset ?? '-')
        .join(''),
    );
  const of = [literal(2), literal(3)];
  expect(all({ kind: 'product', of })).toEqual(['00', '01', '02', '10', '11', '12']);
  expect(all({ kind: 'zip', of })).toEqual(['00', '11']);
  expect(all({ kind: 'zip', of, longest: true })).toEqual(['00', '11', '-2']);
  expect(all({ kind: 'concat', of })).toEqual(['0-', '1-', '-0', '-1', '-2']);
  expect(all({ kind: 'product', of: [{ kind: 'zip', of }, literal(2)] })).toEqual(['000', '001', '110', '111']);
});

test('the heap gives items back in order', () => {
  fc.assert(
    fc.property(fc.array(fc.integer()), (numbers) => {
      const heap = new Heap<number>((a, b) => a < b);
      for (const number of numbers) heap.push(number);
      expect(numbers.map(() => heap.pop())).toEqual(numbers.toSorted((a, b) => a - b));
    }),
    { seed: 7 },
  );
});

test('a record is the same after packing, whatever it holds', () => {
  const time = fc.nat(1000);
  const attempt = fc.record({
    try: fc.constant(1),
    start: time,
    end: fc.constantFrom(5, 6),
    state: fc.constantFrom('success', 'failed'),
  });
  const xcom = fc.record(
    { key: fc.constantFrom('return_value', 'k'), value: fc.json({ maxDepth: 0 }), length: time },
    { requiredKeys: ['key', 'value'] },
  );
  const untried = fc.record({ state: fc.constantFrom(null, 'scheduled', 'skipped'), tries: fc.constant(0) });
  const tried = fc.record({
    state: fc.constantFrom('success', 'failed'),
    tries: fc.constantFrom(1, 2),
    history: fc.tuple(attempt),
  });
  const pushes = fc.record({ xcoms: fc.array(xcom, { minLength: 1, maxLength: 2 }), pushedAt: fc.constantFrom(5, 6) });
  const extra = fc.constantFrom({}, {}, { error: 'no' }, { clearedAt: 1 });
  fc.assert(
    fc.property(fc.oneof(untried, tried), fc.option(pushes, { freq: 2 }), extra, time, (base, pushed, more, start) => {
      const record = { ...base, ...pushed, ...more } as any;
      expect(unpackRecord(JSON.parse(JSON.stringify(packRecord(record, start))), start)).toEqual(record);
    }),
    { seed: 7, numRuns: 2000 },
  );
});
