import { approval, bash, branch, chain, concat, context, dag, defineOperator, empty, group, http } from 'dagtide';
import { type Json, operator, param, product, sensor, sh, sql, type Task, task, zip, zipLongest } from 'dagtide';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `gives<T>()(handle, true)` compiles only when the handle's value is exactly a `T`. */
declare function gives<Expected>(): <Actual>(handle: { valueType: Actual }, same: Same<Actual, Expected>) => void;

interface Order {
  id: number;
  tags: string[];
  note?: string;
  parent: Order | null;
}

declare const order: Order;
const extract = task('extract', async () => ({ rows: 100, files: ['a'], order }));
const double = task('double', (rows: number) => rows * 2);
const label = task('label', (prefix: string, n: number) => `${prefix}${n}`);
const numbers = task('numbers', () => [1, 2]);

// Arguments and fields.
gives<number>()(double(extract().get('rows')), true);
gives<string | undefined>()(extract().get('order').get('note'), true);
gives<number | null>()(extract().get('order').get('parent').get('id'), true);
gives<null>()(task('log', () => console.log())(), true);
gives<string>()(bash('b', 'true'), true);
task('nested', (_value: { total: number; all: number[] }) => {})({ total: double(1), all: [double(2), 3] });
// @ts-expect-error a wrong argument type
double('2');
// @ts-expect-error a task that gives the wrong type
double(extract());
// @ts-expect-error a field of the wrong type
double(extract().get('files'));
// @ts-expect-error an unknown field
extract().get('rowz');
// @ts-expect-error a missing argument
double();
// @ts-expect-error a value that may be missing
label(extract().get('order').get('note'), 1);
// @ts-expect-error a wrong type deep inside an argument
task('nested', (_value: { total: number }) => {})({ total: bash('b', 'true') });
// @ts-expect-error a handle is not its value
double(1).toFixed();

// Only JSON travels.
task('json', (value: Json) => value);
task('unknown', (value: unknown) => ({ value }));
task('fails', () => Promise.reject(new Error()));
task('frozen', () => [{ a: 1 }] as const);
// @ts-expect-error a Date
task('date', () => ({ when: new Date() }));
// @ts-expect-error a Date, promised
operator('date', async ({ logicalDate }) => [logicalDate]);
// @ts-expect-error a bigint
task('bigint', () => 1n);
// @ts-expect-error a Map
task('map', () => new Map<string, number>());
// @ts-expect-error undefined in a list
task('holes', () => [1, undefined]);
// @ts-expect-error a pushed Set
context().ti.xcomPush('k', new Set([1]));
// @ts-expect-error a sensor's Date
sensor('s', () => ({ isDone: true, xcomValue: new Date() }));

// Mapping.
gives<number[]>()(double.expand([1, double(2)]), true);
gives<number[]>()(double.expand(double.expand(numbers())), true);
gives<string[]>()(label.partial('n').expand(numbers()), true);
gives<string[]>()(label.expand(extract().get('files'), [1]), true);
gives<number[]>()(task('some', (n: number) => (n > 0 ? n : null)).expand([1]), true);
gives<[number, string][]>()(zip(numbers(), ['a']), true);
gives<[number | null, string | null][]>()(zipLongest(numbers(), ['a']), true);
gives<[number, string][]>()(product(numbers(), extract().get('files')), true);
gives<(number | string)[]>()(concat(numbers(), ['a']), true);
gives<string[]>()(numbers().map(String), true);
gives<number[]>()(
  group.expand('g', numbers(), (n) => double(n)),
  true,
);
gives<number>()(
  group('g', () => double(1)),
  true,
);
// @ts-expect-error elements of the wrong type
double.expand(extract().get('files'));
// @ts-expect-error not a list
double.expand(double(1));
// @ts-expect-error a mapped task gives a list
double(double.expand([1]));
// @ts-expect-error a fixed argument of the wrong type
label.partial(1);
// @ts-expect-error a list is missing
label.expand(['a']);
// @ts-expect-error a group's element of the wrong type
group.expand('g', ['a'], (text) => double(text));

// Every task is one kind of handle.
const handles: Task[] = [double(1), empty('e'), branch('b', () => null), group('g', () => {}), approval('a')];
chain(double(1), handles, [], empty('z'));
// @ts-expect-error a task() that was never called
chain(double, empty('z'));

// Operators and options.
gives<{ id: number }>()(
  sensor('s', async () => ({ isDone: true, xcomValue: { id: 1 } })),
  true,
);
gives<string>()(http('h', { connId: 'api', json: { rows: double(1), day: ({ ds }) => ds } }), true);
gives<Order>()(http('h', { connId: 'api' }, { responseFilter: (response) => response.json<Order>() }), true);
gives<Order[]>()(sql<Order>('q', 'select 1', { connId: 'db' }), true);
const copy = defineOperator('copy', async ({ from }: { from: string }) => from.length);
gives<number>()(copy('c', { from: ({ ds }) => ds }), true);
bash('b', ({ ds }) => sh`echo ${ds}`, { env: { A: double(1), B: ({ runId }) => runId } });
// @ts-expect-error a field of the wrong type
copy('c', { from: double(1) });
// @ts-expect-error a command function must quote
bash('b', ({ ds }) => `echo ${ds}`);
// @ts-expect-error a query function must bind
sql('q', ({ ds }) => `select '${ds}'`, { connId: 'db' });
// @ts-expect-error a duration needs a unit
empty('e', { retryDelay: 300 });
// @ts-expect-error an unknown trigger rule
empty('e', { triggerRule: 'none' });
// @ts-expect-error an unknown option
dag('d', { max_active_runs: 1 }, () => {});

// Params.
dag(
  'd',
  {
    params: {
      size: 1,
      dry: false,
      mode: param({ enum: ['full', 'delta'], default: 'full' }),
      days: param({ type: 'array', items: { type: 'string' } }),
      limit: param({ type: ['integer', 'null'], default: null }),
      owner: param({ type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] }),
    },
  },
  ({ params, context: typed }) => {
    gives<number>()(params.size, true);
    gives<boolean>()(params.dry, true);
    gives<'full' | 'delta'>()(params.mode, true);
    gives<string[]>()(params.days, true);
    gives<number | null>()(params.limit, true);
    gives<number>()(params.owner.get('id'), true);
    gives<number>()(
      operator('o', () => typed().params.size),
      true,
    );
    // @ts-expect-error a param of the wrong type
    double(params.mode);
    // @ts-expect-error an unknown param
    double(params.sise);
  },
);
