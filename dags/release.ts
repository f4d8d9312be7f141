import { approval, bash, branch, chain, dag, empty, param, sh } from 'dagtide';

export default dag(
  'release',
  {
    description: 'Build, ask a person before production, deploy, and always clean up',
    tags: ['example'],
    params: {
      version: param({ type: 'string', pattern: '^\\d+\\.\\d+\\.\\d+$', default: '1.0.0' }),
      target: param({ enum: ['staging', 'production'], default: 'staging' }),
    },
    onFailureCallback: ({ failedTasks }) => console.log(`The release failed at ${failedTasks.join(', ')}`),
  },
  ({ params, context }) => {
    const reserve = bash('reserve_builder', 'echo builder-1', { role: 'setup' });
    const build = bash('build', sh`echo "Built ${params.version} on ${reserve}"`, { retries: 1, retryDelay: '30s' });

    const signOff = approval('sign_off', { subject: () => `Release ${context().params.version}?`, timeout: '2d' });
    const unattended = empty('unattended');
    const route = branch('route', () => (context().params.target === 'production' ? signOff : unattended));

    const deploy = bash('deploy', sh`echo "Deployed ${params.version} to ${params.target}"`, {
      triggerRule: 'none_failed_min_one_success',
    });
    const release = bash('release_builder', sh`echo "Released ${reserve}"`, { role: 'teardown' });

    chain(build, route, [signOff, unattended], deploy, release);
  },
);
