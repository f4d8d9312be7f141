import { request } from 'node:http';
import { register } from 'dagtide/client';
import { startWeb, type WebOptions } from '../../src/web/server.js';
import { startCluster } from '../support/cluster.js';

export interface Reply {
  status: number;
  headers: Record<string, any>;
  text: string;
  body: any;
}

/** Not `fetch`, which sets Host itself and tidies a path. */
export function send(url: string, method: string, path: string, body?: unknown, headers = {}): Promise<Reply> {
  const { hostname, port } = new URL(url);
  return new Promise((resolve, reject) => {
    const sent = request({ hostname, port, method, path, headers, agent: false }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const isJson = text !== '' && response.headers['content-type']?.includes('json');
      resolve({ status: response.statusCode!, headers: response.headers, text, body: isJson && JSON.parse(text) });
    });
    sent.on('error', reject).end(body === undefined || typeof body === 'string' ? body : JSON.stringify(body));
  });
}

export type Served = Awaited<ReturnType<typeof serve>>;

/** A cluster with its DAGs registered and the web server in front of it. */
export async function serve(files: Record<string, string>, options: Partial<WebOptions> = {}) {
  const cluster = await startCluster({ files });
  await cluster.catalog.settled();
  await register(cluster.project, { dags: cluster.catalog.dags(), errors: cluster.catalog.errors() });
  const web = await startWeb({ project: cluster.project, port: 0, token: '', ...options });
  const call = (method: string, path: string, body?: unknown, headers = {}) =>
    send(web.url, method, `/api${path}`, body, headers);
  const succeed = async (method: string, path: string, body?: unknown) => {
    const reply = await call(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} answered ${reply.status}: ${reply.text}`);
    return reply.body;
  };
  return {
    cluster,
    url: web.url,
    call,
    get: (path: string) => succeed('GET', path),
    post: (path: string, body?: unknown) => succeed('POST', path, body),
    /** Runs a DAG to its end, and gives the run's path. */
    async run(dagId: string, body?: unknown) {
      const { runId } = await succeed('POST', `/dags/${dagId}/runs`, body);
      await cluster.finish(dagId, runId);
      return `/dags/${dagId}/runs/${encodeURIComponent(runId)}`;
    },
    async close() {
      await web.close();
      await cluster.close();
    },
  };
}
