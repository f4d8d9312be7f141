import { buildGraph } from '../../src/engine/graph.js';
import { newTaskRecord } from '../../src/engine/instance.js';
import { Plan } from '../../src/engine/plan.js';
import { hasFailedLeaf } from '../../src/engine/run-result.js';

/** The DagSpec of a graph in the form of graphs.jsonl. */
export function specOf({ tasks, groups }: any) {
  return {
    version: 1,
    dagId: 'graph',
    maxActiveTasks: 16,
    groups,
    tasks: tasks.map((task) => ({
      ...task,
      skips:
        task.does === 'branch' || task.does === 'shortCircuit'
          ? task.ignoreDownstreamTriggerRules
            ? 'descendants'
            : 'children'
          : undefined,
      expand: task.does === 'mapped' ? { kind: 'xcom', taskId: task.over, key: 'return_value' } : undefined,
    })),
  } as any;
}

function act(graph, { node, mapIndex, record }) {
  const task = node.spec;
  const byIndex = task.does === 'mapped' ? graph.byId.get(task.over).spec.returns : task.byIndex;
  const does = byIndex?.[mapIndex] ?? task.does;
  record.tries = 1;
  if (task.returns) record.xcoms = [{ key: 'return_value', value: '', length: task.returns.length }];
  if (does === 'branch') {
    const follow = task.chooseByIndex?.[mapIndex] ?? task.choose ?? [];
    if (follow.some((id) => !graph.byId.has(id))) return 'failed';
    record.skip = { follow };
  }
  if (does === 'shortCircuit' && (!task.value || ['[]', '{}'].includes(JSON.stringify(task.value)))) {
    const children = node.children.filter(({ spec }) => spec.role !== 'teardown').map(({ id }) => id);
    record.skip = task.ignoreDownstreamTriggerRules ? { follow: [] } : { only: children };
  }
  if (does === 'fail' || does === 'failFatal') return 'failed';
  if (does === 'failTimes') return task.times > (task.retries ?? 0) ? 'failed' : 'success';
  return does === 'skip' ? 'skipped' : 'success';
}

/** Runs a graph on the plan alone. `pick` chooses which running instance ends next; `rebuild` swaps the plan each time. */
export function simulate(graphCase, pick: (running: any[]) => number = () => 0, rebuild = false) {
  const graph = buildGraph(specOf(graphCase));
  const records = graph.nodes.map(newTaskRecord);
  let plan = new Plan(graph, records);
  const running = [...plan.decide().ready];
  while (running.length > 0) {
    const [instance] = running.splice(pick(running), 1);
    plan.finish(instance, act(graph, instance));
    if (rebuild) plan = new Plan(graph, records);
    for (const ready of plan.decide().ready) running.push(ready);
  }
  const states = records.map(({ expanded, instances }) =>
    expanded ? instances.map(({ state }) => state) : instances[0].state,
  );
  return {
    complete: plan.isComplete,
    run: hasFailedLeaf(graph, records) ? 'failed' : 'success',
    tasks: Object.fromEntries(graph.nodes.map(({ id }, position) => [id, states[position]])),
  };
}
