import { Hono } from 'hono';
import type { Project } from '../client/project.js';
import { listDags, readRegistry } from '../client/scheduling.js';
import { refuseForeigners, requireToken } from './access.js';
import type { Binding } from './binding.js';

export function createApp(project: Project, binding: Binding, _temporalUiUrl: string | undefined): Hono {
  return new Hono()
    .use(refuseForeigners(binding))
    .use(requireToken(binding))
    .get('/api/dags', async (c) =>
      c.json({ dags: await listDags(project), errors: (await readRegistry(project)).errors }),
    );
}
