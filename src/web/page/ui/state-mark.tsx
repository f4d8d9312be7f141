import type { VNode } from 'preact';
import { labelOf, type State } from '../data/states.js';

/** Each state has its own glyph as well as its own colour. */
export function StateMark({ state }: { state: State | null }): VNode {
  return <span class={`mark ${state ?? 'none'}`} role="img" aria-label={labelOf(state)} />;
}

export function StateBadge({ state, label = labelOf(state) }: { state: State | null; label?: string }): VNode {
  return (
    <span class="state-badge">
      <span class={`mark ${state ?? 'none'}`} />
      {label}
    </span>
  );
}
