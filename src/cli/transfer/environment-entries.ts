import { say } from '../terminal.js';

/** The ids of the variables or connections that this command's environment defines. */
export function idsInEnvironment(prefix: string): string[] {
  return Object.keys(process.env)
    .filter((name) => name.startsWith(prefix) && name === name.toUpperCase())
    .map((name) => name.slice(prefix.length).toLowerCase())
    .toSorted();
}

export function warnIfHidden(prefix: string, id: string): void {
  const name = prefix + id.toUpperCase();
  if (process.env[name] !== undefined) say(`warning: ${name} is set in the environment, which wins over the store.`);
}
