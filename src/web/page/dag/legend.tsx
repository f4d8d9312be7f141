import type { VNode } from 'preact';
import { STATES } from '../data/states.js';
import { StateBadge } from '../ui/state-mark.js';

export function Legend(): VNode {
  return (
    <footer class="legend" aria-label="Legend">
      {STATES.map((state) => (
        <StateBadge state={state} />
      ))}
    </footer>
  );
}
