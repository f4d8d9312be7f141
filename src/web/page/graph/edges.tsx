import type { VNode } from 'preact';
import type { Edge, Point } from './layout.js';

const ARROW = 6;

/** All of them as two paths, because an element for each would be slow. */
export function Edges({ edges, look }: { edges: Edge[]; look: string }): VNode {
  const tips = new Set(edges.map(({ to }) => `M${to.x},${to.y + to.height / 2}l${-ARROW},-3.5v7z`));
  return (
    <g class={`edges ${look}`}>
      <path class="lines" d={edges.map(lineOf).join('')} />
      <path class="tips" d={[...tips].join('')} />
    </g>
  );
}

function lineOf({ from, to, via }: Edge): string {
  const start = { x: from.x + from.width, y: from.y + from.height / 2 };
  const end = { x: to.x - ARROW, y: to.y + to.height / 2 };
  // The first and last waypoints lie in the gaps beside the ends, where the curve needs room to turn.
  const points: Point[] = [start, ...via.slice(1, -1), end];
  const curves = points.slice(1).map((point, at) => {
    const last = points[at]!;
    const reach = via.length > 2 ? (point.x - last.x) / 2 : Math.max(16, Math.abs(point.x - last.x) / 2);
    return `C${last.x + reach},${last.y} ${point.x - reach},${point.y} ${point.x},${point.y}`;
  });
  return `M${start.x},${start.y}${curves.join('')}`;
}
