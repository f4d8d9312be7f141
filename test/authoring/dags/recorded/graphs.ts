import { branch, dag, empty, FailTask, operator, shortCircuit, SkipTask, task, type Task } from 'dagtide';
import { recorded } from '../../../engine/recorded.js';

function act(does: string) {
  if (does === 'fail') throw new Error('as planned');
  if (does === 'failFatal') throw new FailTask('as planned');
  if (does === 'skip') throw new SkipTask();
}

function add(given: any, added: Map<string, Task<any>>): Task {
  const { id, does, triggerRule, retries, role, onFailureFailDagrun, ignoreDownstreamTriggerRules } = given;
  const options = { triggerRule, retries, role, onFailureFailDagrun };
  if (does === 'empty') return empty(id, options);
  if (does === 'branch') return branch(id, () => given.choose, options);
  if (does === 'shortCircuit') return shortCircuit(id, () => given.value, { ...options, ignoreDownstreamTriggerRules });
  if (does === 'mapped') return task(id, act, options).expand(added.get(given.over)!);
  return operator(
    id,
    ({ ti }) => {
      act(does === 'failTimes' && ti.tryNumber <= given.times ? 'fail' : does);
      return given.returns;
    },
    options,
  );
}

for (const { id, tasks } of recorded('graphs')) {
  dag(id, { defaultArgs: { retryDelay: 0 } }, () => {
    const added = new Map<string, Task>();
    for (const given of tasks) {
      added.set(given.id, add(given, added).after(given.upstream.map((parent: string) => added.get(parent))));
    }
  });
}
