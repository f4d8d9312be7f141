import fc from 'fast-check';
import type { Outline } from '../../src/web/api/outline.js';
import { buildTree } from '../../src/web/page/data/task-tree.js';
import { type Box, layOut } from '../../src/web/page/graph/layout.js';

const GROUPS = [{ id: 'a' }, { id: 'a.b', parent: 'a' }, { id: 'constructor' }];

const outlines = fc
  .array(
    fc.record({
      parents: fc.array(fc.nat(), { maxLength: 3 }),
      group: fc.constantFrom(undefined, ...GROUPS.map(({ id }) => id)),
    }),
    { maxLength: 60, size: 'max' },
  )
  .map((tasks): Outline => ({
    groups: GROUPS,
    tasks: tasks
      .map(({ parents, group }, at) => ({
        id: `t${at}`,
        group,
        upstream: at === 0 ? [] : [...new Set(parents.map((n) => `t${n % at}`))],
      }))
      .toReversed(),
  }));

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test('however groups are folded, each task is in one box, and no two boxes overlap', () => {
  fc.assert(
    fc.property(outlines, fc.subarray(GROUPS.map(({ id }) => id)), (outline, folded) => {
      const { boxes, edges, width, height } = layOut(buildTree(outline), (id) => folded.includes(id));
      expect(boxes.flatMap(({ node }) => node.taskIds).toSorted()).toEqual(
        outline.tasks.map(({ id }) => id).toSorted(),
      );
      expect(boxes.some((a) => boxes.some((b) => a !== b && overlap(a, b)))).toBe(false);
      expect(
        boxes.every((box) => box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height),
      ).toBe(true);
      if (folded.length === 0) expect(edges.every(({ from, to }) => from.x < to.x)).toBe(true);
    }),
    { seed: 8, numRuns: 40 },
  );
});

test('a chain of 20,000 tasks, declared backwards, is put in order', () => {
  const tasks = Array.from({ length: 20_000 }, (_, at) => ({ id: `t${at}`, upstream: at === 0 ? [] : [`t${at - 1}`] }));
  const { boxes } = layOut(buildTree({ tasks: tasks.toReversed(), groups: [] }), () => false);
  expect(boxes.every((box, at) => box.node.id === `t${at}` && (at === 0 || box.x > boxes[at - 1].x))).toBe(true);
});
