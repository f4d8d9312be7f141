import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { closest, distance } from 'fastest-levenshtein';
import pLimit from 'p-limit';
import type { Settings } from '../../src/settings/settings.js';
import type { DagDescription, LoadError } from '../../src/spec/dag-description.js';
import { openStore } from '../../src/store/open-store.js';
import type { Store } from '../../src/store/store.js';
import { nodeLanguage } from '../runners/node/language.js';
import { pythonLanguage } from '../runners/python/language.js';
import type { Language } from '../runners/runner.js';
import { listFiles, stampOf } from './dag-folder.js';
import { type DagIndex, indexDags } from './dag-index.js';
import type { DagSource, LoadedDag } from './dag-source.js';
import type { Cause, FolderWatch } from './folder-watch.js';
import { type Load, loadFile } from './load-file.js';

const LOADS_AT_ONCE = 6;
/** A file that takes longer gives up its turn, so that hanging files cannot hold up the rest. */
const TURN_MS = 1000;

interface Entry {
  language: Language;
  load: Load;
  paths: string[];
  stamp: string;
}

export interface CatalogOptions {
  /** Keeps up with new, edited and deleted files. Default false. */
  watch?: boolean;
  /** For variables that files read as they load. Default: the one in the settings. */
  store?: Store;
  /** The one file to load, relative to the folder. Default: all. */
  only?: string;
}

/** The DAGs of a folder. Files load side by side in runners, and each DAG can be used as soon as its own file has. */
export class Catalog implements DagSource {
  private readonly languages: Language[];
  private readonly store: Store;
  private readonly entries = new Map<string, Entry>();
  private readonly loads = new Map<string, Promise<void>>();
  private readonly turns = pLimit(LOADS_AT_ONCE);
  private readonly closing = new AbortController();
  private readonly listeners = new Set<() => void>();
  private readonly finders = new Set<(load?: Load) => void>();
  private readonly watch?: Promise<FolderWatch>;
  private latestIndex?: DagIndex<Entry>;
  private indexIsCurrent = false;
  private hasNews = false;

  static open(settings: Settings, options: CatalogOptions = {}): Catalog {
    return new Catalog(settings, options);
  }

  private constructor(
    private readonly settings: Settings,
    private readonly options: CatalogOptions,
  ) {
    this.languages = [nodeLanguage(settings), pythonLanguage(settings)];
    this.store = options.store ?? openStore(settings.store);
    setMaxListeners(0, this.closing.signal);
    this.look('edit');
    if (options.watch) {
      this.watch = import('./folder-watch.js').then(({ watchFolder }) =>
        watchFolder(settings.dagsFolder, (cause) => this.look(cause)),
      );
    }
  }

  /** Resolves when no file is loading. */
  async settled(): Promise<void> {
    while (this.loads.size > 0) await Promise.all(this.loads.values());
  }

  /** Sorted by id. */
  dags(): DagDescription[] {
    const dags = [...this.index.dags.values()].map(({ description }) => description);
    return dags.toSorted((a, b) => (a.spec.dagId < b.spec.dagId ? -1 : 1));
  }

  errors(): LoadError[] {
    return this.index.errors;
  }

  /** Called when the loads that followed a change have ended, if they changed anything. */
  onChange(listener: () => void): void {
    this.listeners.add(listener);
  }

  /** Sees a file that was saved a moment ago, even if the watcher has not yet. */
  async find(dagId: string): Promise<LoadedDag | undefined> {
    const known = this.index.dags.get(dagId);
    if (this.watch && (!known || stampOf(known.from.paths) !== known.from.stamp)) this.look('edit');
    const reload = known && this.loads.get(known.description.file);
    if (reload) await reload;
    if (!this.index.dags.has(dagId)) await this.arrivalOf(dagId);
    const found = this.index.dags.get(dagId);
    if (!found) return undefined;
    const { language, load } = found.from;
    const { run, runInline = run } = language;
    return { description: found.description, file: load.file, run, runInline };
  }

  whyMissing(dagId: string): string {
    const place = ({ file, line }: LoadError): string => (line === undefined ? file : `${file}:${line}`);
    const own = this.errors().find((error) => error.dagId === dagId);
    if (own) return `DAG "${dagId}" does not load. ${place(own)}: ${own.message}`;
    const nearest = closest(dagId, [...this.index.dags.keys(), '']);
    const hint = nearest && distance(dagId, nearest) <= 3 ? ` Did you mean "${nearest}"?` : '';
    const broken = [...new Set(this.errors().map(({ file }) => file))];
    const doubt =
      broken.length > 0 ? ` Some files do not load (${broken.slice(0, 3).join(', ')}): see \`dagtide check\`.` : '';
    return `There is no DAG "${dagId}" in ${this.settings.dagsFolder}.${hint}${doubt}`;
  }

  async close(): Promise<void> {
    this.closing.abort(new Error('Loading was stopped.'));
    await (await this.watch)?.close();
    await this.settled();
    await Promise.all(this.languages.map((language) => language.close()));
  }

  private get index(): DagIndex<Entry> {
    if (!this.indexIsCurrent) {
      const files = [...this.entries].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
      this.latestIndex = indexDags(files, this.latestIndex);
      this.indexIsCurrent = true;
    }
    return this.latestIndex!;
  }

  /** Resolves when a file has brought the DAG, or none is left that could. */
  private arrivalOf(dagId: string): Promise<void> {
    return new Promise((resolve) => {
      const check = (load?: Load): void => {
        if (this.loads.size > 0 && !load?.dags.some(({ spec }) => spec.dagId === dagId)) return;
        this.finders.delete(check);
        resolve();
      };
      this.finders.add(check);
      check();
    });
  }

  private look(cause: Cause): void {
    if (this.closing.signal.aborted) return;
    const names = new Set(this.options.only ? [this.options.only] : listFiles(this.settings.dagsFolder));
    const hasNewFile = [...names].some((name) => !this.entries.has(name) && this.languageOf(name));
    for (const name of this.entries.keys()) if (!names.has(name)) this.record(name, undefined);
    for (const name of names) {
      const language = this.languageOf(name);
      const entry = this.entries.get(name);
      const mayHaveChanged =
        !entry ||
        cause === 'configuration' ||
        (entry.load.isVolatile && (cause === 'sweep' || hasNewFile)) ||
        stampOf(entry.paths) !== entry.stamp;
      if (language && mayHaveChanged && !this.loads.has(name)) this.startLoad(name, language);
    }
    this.announce();
  }

  private languageOf(name: string): Language | undefined {
    return this.languages.find((language) => language.handles(name));
  }

  private startLoad(name: string, language: Language): void {
    const loading = new Promise<Entry | undefined>((resolve) => {
      void this.turns(() => {
        const entry = this.load(name, language);
        resolve(entry);
        return Promise.race([entry, pause(TURN_MS, undefined, { ref: false })]);
      });
    });
    this.loads.set(
      name,
      loading.then((entry) => {
        this.loads.delete(name);
        if (!this.closing.signal.aborted) this.record(name, entry);
        for (const check of this.finders) check(entry?.load);
        this.announce();
      }),
    );
  }

  /** Loads again if the file, or one that it imported last time, changes meanwhile. */
  private async load(name: string, language: Language): Promise<Entry | undefined> {
    const path = join(this.settings.dagsFolder, name);
    const options = { store: this.store, timeoutMs: this.settings.importTimeoutMs, signal: this.closing.signal };
    const watched = this.entries.get(name)?.paths ?? [path];
    for (let attempt = 1; !this.closing.signal.aborted && stampOf([path]) !== 'gone'; attempt++) {
      const before = stampOf(watched);
      const load = await loadFile(language, { path, name }, options);
      const isStable = stampOf(watched) === before;
      if (!isStable && attempt < 3) continue;
      const paths = [...new Set([path, ...load.imports])];
      void this.watch?.then((watch) => watch.add(paths));
      return { language, load, paths, stamp: isStable ? stampOf(paths) : 'changing' };
    }
    return undefined;
  }

  private record(name: string, entry: Entry | undefined): void {
    const gist = (of?: Entry): string => JSON.stringify(of && [of.stamp, of.load.dags, of.load.errors]) ?? '';
    this.hasNews ||= gist(this.entries.get(name)) !== gist(entry);
    if (entry) this.entries.set(name, entry);
    else this.entries.delete(name);
    this.indexIsCurrent = false;
  }

  private announce(): void {
    if (!this.hasNews || this.loads.size > 0) return;
    this.hasNews = false;
    for (const listener of this.listeners) listener();
  }
}
