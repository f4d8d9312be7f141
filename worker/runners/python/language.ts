import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Settings } from '../../../src/settings/settings.js';
import type { LoadResult } from '../../../src/spec/dag-description.js';
import type { DagFile } from '../../../src/spec/runner-messages.js';
import type { Language, LoadedFile } from '../runner.js';
import { mayHoldDags } from './discovery.js';
import { PythonRunners } from './runners.js';

/** What Python's parse job adds to its result. */
interface Parsed extends LoadResult {
  imports?: string[];
  /** Airflow's own modules, providers included, that the file had to import. */
  airflowModules?: string[];
  meaning?: object;
}

/** Airflow's DAG files, run by Airflow itself as a library. Python starts with the first file that may hold a DAG. */
export function pythonLanguage(settings: Settings): Language {
  const runners = new PythonRunners(settings);

  async function load(source: DagFile, parse: (file: DagFile) => Promise<Parsed>): Promise<LoadedFile> {
    const content = await readFile(source.path);
    if (!mayHoldDags(source.name, content)) return { file: source, imports: [], dags: [], errors: [] };
    const request = { ...source, build: JSON.stringify({ version: settings.airflowVersion }) };
    const { dags, errors, imports = [], airflowModules = [], meaning } = await parse(request);
    if (dags.length > 0) runners.importAhead(airflowModules);

    // The descriptions are in the digest for the sake of a preloaded file whose DAGs depend on a variable.
    const hash = createHash('sha256')
      .update(content)
      .update(JSON.stringify(dags.map(({ spec }) => spec)));
    for (const path of imports) hash.update(await readFile(path).catch(() => path));
    const build = JSON.stringify({ ...meaning, digest: hash.digest('hex') });
    return { file: { ...source, build }, imports, dags, errors };
  }

  return {
    handles: (name) => /\.(py|zip)$/.test(name),
    load,
    run: (job, host) => runners.run(job, host),
    close: () => runners.close(),
  };
}
