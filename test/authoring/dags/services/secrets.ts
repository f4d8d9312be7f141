import { bash, dag, FailTask, operator, sh } from 'dagtide';

dag('secrets', () => {
  operator('read', async ({ getVariable, getJsonVariable, getConnection, setVariable }) => {
    const { login, password, extra } = await getConnection('api');
    console.log(await getVariable('deploy_token'), login, password, extra['X-Api-Key']);
    await setVariable('last_seen', 'today');
    return {
      region: await getVariable('region'),
      limits: await getJsonVariable('limits'),
      fallback: await getVariable('unset', { default: null }),
      written: await getVariable('last_seen'),
    };
  });
  operator('leaks', async ({ getVariable }) => {
    throw new FailTask(`refused ${await getVariable('deploy_token')}`);
  });
  operator('own', async ({ maskSecret }) => {
    await maskSecret('made-at-run-time');
    console.log('made-at-run-time');
  });
  operator('unset', ({ getVariable }) => getVariable('unset'));
  operator('not_json', ({ getJsonVariable }) => getJsonVariable('deploy_token'));
  bash('command', async ({ getVariable }) => sh`echo ${await getVariable('deploy_token')} $TOKEN; echo done`, {
    env: { TOKEN: async ({ getConnection }) => (await getConnection('api')).password },
  });
});
