import { ChevronsDownUp, ChevronsUpDown } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Folding } from './use-folding.js';

export function FoldButtons({ folding }: { folding: Folding }): VNode {
  return (
    <span class="joined">
      <button
        class="button icon"
        title="Open all groups"
        aria-label="Open all groups"
        onClick={() => folding.setAll(false)}
      >
        <ChevronsUpDown />
      </button>
      <button
        class="button icon"
        title="Fold all groups"
        aria-label="Fold all groups"
        onClick={() => folding.setAll(true)}
      >
        <ChevronsDownUp />
      </button>
    </span>
  );
}
