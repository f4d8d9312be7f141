import { dag, http, operator, task } from 'dagtide';

dag('requests', () => {
  const name = operator('name', () => 'a/b?c=d&한 #');
  const posted = http(
    'post',
    { connId: 'api', endpoint: ['users', name], query: { q: name, n: [1, 2], no: undefined }, json: { name } },
    { responseFilter: (response) => response.json<{ url: string; body: string }>() },
  );
  task('body', (body: string) => JSON.parse(body))(posted.get('body'));

  http('get', { url: ({ conf }) => `${conf.other}/echo`, headers: { 'X-Try': ({ ti }) => ti.tryNumber } });
  http('latin', { connId: 'api', endpoint: 'latin' });
  http('stays', { connId: 'api', endpoint: ({ conf }) => `/${String(conf.other).slice('http:'.length)}/echo` });
  http('near', { connId: 'api', endpoint: 'redirect?to=/v1/echo' });
  http('far', { connId: 'api', endpoint: 'redirect', query: { to: ({ conf }) => `${conf.other}/echo` } });
  http('broken', { connId: 'api', endpoint: 'broken', query: { key: 'in-the-query' } }, { retries: 1, retryDelay: 0 });
  http('tolerated', { connId: 'api', endpoint: 'broken' }, { responseCheck: ({ status }) => status === 503 });
  http('hangs', { connId: 'api', endpoint: 'hang' }, { requestTimeout: '200ms' });
  http('dots', { connId: 'api', endpoint: ['users', '..'] });
  http('header', { connId: 'api', headers: { 'X-Name': 'a\r\nX-Admin: yes' } });
  http('undefined', { connId: 'nowhere' });
});
