import { isMap, parseDocument, visit } from 'yaml';
import { DagtideError } from '../../spec/errors.js';
import { parseIfJson } from '../../store/json-members.js';

class Digits {
  constructor(readonly text: string) {}
}

/** Numbers keep their spelling, and one that JSON cannot spell, such as the password `0123`, is text. */
export function yamlToJson(text: string, path: string): string {
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { merge: true, stringKeys: true });
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    // The library's own message quotes the line, which may hold a secret.
    const problem = error.code.toLowerCase().replaceAll('_', ' ');
    throw new DagtideError('invalid', `${path} is not valid YAML: ${problem} at line ${error.linePos?.[0].line}.`);
  }
  if (!isMap(document.contents)) throw new DagtideError('invalid', `${path} must hold lines of the form name: value.`);
  visit(document, {
    Scalar(_key, node) {
      const { value, source = '' } = node;
      if (typeof value === 'number') node.value = parseIfJson(source) === undefined ? source : new Digits(source);
    },
  });
  return toJson(document.toJS({ mapAsMap: true }));
}

function toJson(value: unknown): string {
  if (value instanceof Digits) return value.text;
  if (Array.isArray(value)) return `[${value.map(toJson).join(', ')}]`;
  if (!(value instanceof Map)) return JSON.stringify(value);
  return `{${[...value].map(([name, member]) => `${JSON.stringify(name)}: ${toJson(member)}`).join(', ')}}`;
}
