import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { bash, context, dag, group, operator, sensor, SkipTask, task, type Task } from 'dagtide';
import { recorded } from '../../../engine/recorded.js';

const seconds = (count?: number) => (count === undefined ? undefined : `${count}s`);

function producer({ id, mapped, multipleOutputs, doXcomPush, ...given }: any): Task {
  if (mapped) {
    return task(id, (element: any) => {
      if (element === '<skip>') throw new SkipTask();
      return element;
    }).expand(mapped);
  }
  return operator(
    id,
    ({ ti }) => {
      const failsOnce = given.pushThenFailFirstTry && ti.tryNumber === 1;
      const pushes = (failsOnce ? given.pushThenFailFirstTry : given.push) ?? {};
      for (const [key, value] of Object.entries(pushes)) ti.xcomPush(key, value);
      if (failsOnce || given.fails) throw new Error('as planned');
      return given.returns;
    },
    { multipleOutputs, doXcomPush, retries: given.pushThenFailFirstTry ? 1 : 0 },
  );
}

const builders: Record<string, (given: any) => void> = {
  bash({ command, env, appendEnv, cwd, skipOnExitCode, doXcomPush, retries, executionTimeoutSeconds }) {
    bash('t', command, {
      env: env && { INNER: env.INNER === '{{ ds }}' ? ({ ds }) => ds : env.INNER },
      appendEnv,
      cwd,
      skipOnExitCode,
      doXcomPush,
      retries,
      executionTimeout: seconds(executionTimeoutSeconds),
    });
  },

  xcom({ producers, pulls, pullerPushes = {}, argumentFrom }) {
    const added = new Map<string, Task>(producers.map((given: any) => [given.id, producer(given)]));
    const puller = task(
      'puller',
      async (argument: unknown) => {
        const { ti } = context();
        for (const [key, value] of Object.entries(pullerPushes)) ti.xcomPush(key, value);
        const pulled = [];
        for (const { task_ids: taskIds, map_indexes: mapIndexes, ...rest } of pulls) {
          pulled.push(await ti.xcomPull({ taskIds, mapIndexes, ...rest }));
        }
        console.log(JSON.stringify({ pulled, argument }));
      },
      { triggerRule: 'all_done' },
    )(added.get(argumentFrom));
    for (const { id, runsAfterPull } of producers) puller[runsAfterPull ? 'before' : 'after'](added.get(id)!);
  },

  timeout({ sleepSecondsPerTry, executionTimeoutSeconds, retries }) {
    operator('t', ({ ti }) => pause(sleepSecondsPerTry[ti.tryNumber - 1] * 1000), {
      retries,
      executionTimeout: seconds(executionTimeoutSeconds),
    });
  },

  runTimeout({ tasks }) {
    const added = new Map<string, Task>();
    for (const { id, upstream, fails, sleepSeconds = 0, retries, retryDelaySeconds, triggerRule, role } of tasks) {
      const run = async () => {
        if (fails) throw new Error('as planned');
        console.log(`pid ${process.pid}`);
        await pause(sleepSeconds * 1000);
      };
      const options = { retries, retryDelay: seconds(retryDelaySeconds), triggerRule, role };
      added.set(id, operator(id, run, options).after(upstream.map((parent: string) => added.get(parent))));
    }
  },

  sensor({ pokes, timeoutSeconds, mode, softFail, xcomValue, retries }) {
    sensor(
      't',
      ({ conf }) => {
        appendFileSync(conf.counter as string, '.');
        const answer = pokes[Math.min(readFileSync(conf.counter as string).length, pokes.length) - 1];
        if (answer === 'error') throw new Error('as planned');
        return { isDone: answer, xcomValue };
      },
      { pokeInterval: '1s', timeout: seconds(timeoutSeconds), mode, softFail, retries },
    );
  },

  defaults({ groups, task: options }) {
    const nest = (depth: number): Task =>
      depth === groups.length
        ? operator('t', () => {}, options)
        : group(`g${depth + 1}`, () => nest(depth + 1), { defaultArgs: groups[depth] });
    nest(0);
  },

  retryDelay({ retryDelaySeconds, exponentialBackoff, maxRetryDelaySeconds }) {
    operator('t', () => {}, {
      retries: 5,
      retryDelay: seconds(retryDelaySeconds),
      retryExponentialBackoff: exponentialBackoff,
      maxRetryDelay: seconds(maxRetryDelaySeconds),
    });
  },
};

for (const { id, kind, given } of recorded('tasks')) {
  const defaultArgs = kind === 'defaults' ? given.dag : { retryDelay: 0 };
  // The recorded 20 s were for a slower scheduler.
  dag(id, { defaultArgs, dagrunTimeout: given.dagrunTimeoutSeconds && '8s' }, () => builders[kind]!(given));
}
