import { readFileSync } from 'node:fs';
import { membersOfTree } from '../../worker/runners/process-tree.js';

/** Proportional set size of some processes with all below them, in MB: shared pages count once. Linux only. */
export function treeMemory(...roots: number[]): number {
  return memoryOf([...new Set(roots.flatMap((root) => membersOfTree(root)))]);
}

function memoryOf(pids: number[]): number {
  const kilobytes = pids.map((pid) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0),
  );
  return Math.round(kilobytes.reduce((sum, each) => sum + each, 0) / 1024);
}
