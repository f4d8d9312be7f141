import { asset, context, dag, defineOperator, operator, task } from 'dagtide';

class Order {
  id = 1;
}

const cyclic: any = { list: [] };
cyclic.list.push(cyclic);

const refused: Record<string, () => any> = {
  map: () => ({ rows: [{ tags: new Map() }] }),
  nan: () => ({ 'a b': Number.NaN }),
  date: () => [new Date()],
  bigint: () => 1n,
  instance: () => ({ order: new Order() }),
  hole: () => [1, undefined],
  method: () => ({ toJSON: () => 1 }),
  cycle: () => cyclic,
  deep: () => JSON.parse('['.repeat(300) + ']'.repeat(300)),
  pushed: () => context().ti.xcomPush('when', new Set() as any),
  keys: () => Array.from({ length: 1001 }, (_, n) => context().ti.xcomPush(`k${n}`, n)).length,
  huge: () => 'x'.repeat(128 * 1024 * 1024),
};

dag('refused_values', { defaultArgs: { retries: 1, retryDelay: 0 } }, () => {
  for (const [id, make] of Object.entries(refused)) operator(id, make);
});

dag('kept_values', () => {
  const shared = { n: 1 };
  const source = operator('source', ({ ti }) => {
    ti.xcomPush('side', ['s']);
    return { twice: [shared, shared], optional: undefined as string | undefined, text: '한😀\ud800' };
  });
  const nothing = operator('nothing', () => {});
  task('echo', (value: unknown, optional?: string) => ({ value, missing: optional === undefined }))(
    { nested: [source.get('twice').get(1).get('n'), source.get('text')], nothing, side: source.xcom('side') },
    source.get('optional'),
  );
  operator('pull', async ({ ti }) => (await ti.xcomPull(source.get('twice'))).length).after(source);
});

dag('reversed', () => {
  const sendName = operator('send_name', ({ ti }) => ti.xcomPush('name', 'Ada'));
  const sayHello = operator('say_hello', async ({ ti }) => {
    await ti.xcomPull('send_nmae');
    return [await ti.xcomPull({ taskIds: 'send_name', key: 'name' })];
  });
  sayHello.before(sendName);
});

dag('throwing', () => {
  operator('cause', () => {
    throw Object.assign(new TypeError('outer', { cause: new Error('inner') }), { headers: 'hunter2' });
  });
  operator('text', () => Promise.reject('just text'));
});

dag('context', { timezone: 'Asia/Seoul', params: { size: 1, name: 'a' } }, ({ params }) => {
  operator('read', ({ ds, dsNodash, localDs, ts, tsNodash, logicalDate, conf, params: values, ti, runType }) => ({
    ds,
    dsNodash,
    localDs,
    ts,
    tsNodash,
    conf,
    values,
    runType,
    time: logicalDate.getTime(),
    ti: [ti.taskId, ti.mapIndex, ti.tryNumber],
  }));
  task('double', (size: number) => size * 2)(params.size);
});

dag('outlets', () => {
  const table = asset('db://table');
  operator('write', ({ setOutletExtra }) => setOutletExtra(table, { rows: 3 }), { outlets: [table] }).before(
    operator('read', async ({ getAssetEvents }) =>
      (await getAssetEvents(table)).map(({ source, extra, timestamp }) => [
        source?.taskId ?? null,
        extra,
        timestamp instanceof Date,
      ]),
    ),
  );
  operator('stranger', ({ setOutletExtra }) => setOutletExtra(table, {}));
});

const greet = defineOperator('greet', ({ name, day }: { name: string; day: string }, { ti }) => [name, day, ti.taskId]);

dag('own_operator', () => {
  greet('hello', { name: operator('name', () => 'Ada'), day: ({ ds }) => ds });
});
