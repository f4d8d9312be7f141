export const SHAPES = [
  { title: '3 in a row', dag: 'chain3', runs: 1 },
  { title: '50 in a row', dag: 'chain50', runs: 1 },
  { title: '1, 200, 1', dag: 'fan200', runs: 1 },
  { title: '50 runs of 3', dag: 'chain3', runs: 50 },
] as const;

export type Shape = (typeof SHAPES)[number];

/** Something that runs the shapes. */
export interface Contender {
  name: string;
  /** Milliseconds from the trigger until every run has finished. Rejects unless they all succeeded. */
  time(shape: Shape): Promise<number>;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** For a system that is told to run one DAG at a time. */
export function contender(name: string, run: (dag: Shape['dag']) => Promise<unknown>): Contender {
  return { name, time: ({ dag, runs }) => timed(() => Promise.all(Array.from({ length: runs }, () => run(dag)))) };
}
