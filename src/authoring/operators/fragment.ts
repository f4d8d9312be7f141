import { mistake } from '../mistake.js';

/** Stands for a value in a fragment's code. Neither a shell command nor SQL can hold this character. */
export const SLOT = '\0';

/** Code in another language, with a `SLOT` for each of its values. */
export interface Fragment {
  readonly code: string;
  readonly values: readonly unknown[];
}

export function literalParts(tag: string, strings: TemplateStringsArray): string[] {
  if (!Array.isArray(strings)) throw mistake(`${tag} is a template tag: write ${tag}\`...\`, with no parentheses.`);
  return strings.map((part: string | undefined) => {
    if (part !== undefined && !part.includes(SLOT)) return part;
    throw mistake(`${tag}\`...\` holds a backslash escape that JavaScript takes for its own. Double the backslash.`);
  });
}

/** Reads a tagged template. Fragments of its own `kind`, alone or in a list, are code; all else is a value. */
export function fillTemplate(
  tag: string,
  strings: TemplateStringsArray,
  given: readonly unknown[],
  kind: abstract new (...args: never[]) => Fragment,
): Fragment {
  const [first = '', ...rest] = literalParts(tag, strings);
  const values: (readonly unknown[])[] = [];
  const codeOf = (value: unknown): string => {
    if (Array.isArray(value) && value.some((item) => item instanceof kind)) return value.map(codeOf).join(' ');
    values.push(value instanceof kind ? value.values : [value]);
    return value instanceof kind ? value.code : SLOT;
  };
  const code = first + rest.map((after, index) => codeOf(given[index]) + after).join('');
  return { code, values: values.flat() };
}
