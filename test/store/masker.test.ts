import fc from 'fast-check';
import { Masker } from '../../src/store/masker.js';
import { secretsOfConnection, secretsOfVariable } from '../../src/store/secrets.js';

function maskerOf(...secrets: string[]) {
  const masker = new Masker();
  for (const secret of secrets) masker.add(secret);
  return masker;
}

test('with no secrets a chunk passes through uncopied', () => {
  const chunk = Buffer.from('anything');
  expect(new Masker().maskChunk(chunk)).toBe(chunk);
});

test('only an ending that could start a secret is held back', () => {
  const masker = maskerOf('hunter2');
  const feed = (text: string) => masker.maskChunk(Buffer.from(text)).toString();
  expect(feed('working... ')).toBe('working... ');
  expect(feed('it is hun')).toBe('it is ');
  expect(feed('ter2')).toBe('***');
  expect(feed(' hunt')).toBe(' ');
  expect(masker.flush().toString()).toBe('hunt');
});

test('a fork knows the same secrets, and has a stream of its own', () => {
  const first = maskerOf('hunter2');
  first.maskChunk(Buffer.from('hun'));
  expect(first.fork().maskChunk(Buffer.from('ter2 hunter2')).toString()).toBe('ter2 ***');
});

test.each([
  ['as it is', 'p@ss "wörd"/(1)'],
  ['in a URL', 'p%40ss%20%22w%C3%B6rd%22%2F(1)'],
  ["by Python's quote", 'p%40ss%20%22w%C3%B6rd%22/%281%29'],
  ['in a form', 'p%40ss+%22w%C3%B6rd%22%2F%281%29'],
  ['in JSON', 'p@ss \\"wörd\\"/(1)'],
  ["in Python's JSON", 'p@ss \\"w\\u00f6rd\\"/(1)'],
  ['in base64', 'cEBzcyAid8O2cmQiLygxKQ'],
])('a secret is masked %s', (_how, printed) => {
  expect(maskerOf('p@ss "wörd"/(1)').mask(`<${printed}>`)).toBe('<***>');
});

test('overlapping secrets leave no part of either, and a key is masked line by line', () => {
  expect(maskerOf('abcdef', 'defghi').mask('_abcdefghi_')).toBe('_***_');
  expect(maskerOf('first-line-of-the-key\nsecond-line-of-the-key\n').mask('  second-line-of-the-key\r\n')).toBe(
    '  ***\r\n',
  );
});

test('what is too short or common to hide is left alone', () => {
  expect(maskerOf('', '1', 'on', 'true').mask('1 on true')).toBe('1 on true');
});

test('however a stream is cut, the result is that of masking it whole', () => {
  const text = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'b', 'é'), minLength, maxLength, size: 'max' });
  fc.assert(
    fc.property(
      fc.array(text(4, 7), { minLength: 1, maxLength: 3 }),
      text(0, 80),
      fc.infiniteStream(fc.integer({ min: 1, max: 9 })),
      (secrets, whole, sizes) => {
        const masker = maskerOf(...secrets);
        const parts = [];
        for (let rest = Buffer.from(whole); rest.length > 0;) {
          const size = sizes.next().value;
          parts.push(masker.maskChunk(rest.subarray(0, size)));
          rest = rest.subarray(size);
        }
        const streamed = Buffer.concat([...parts, masker.flush()]).toString();
        expect(streamed).toBe(masker.mask(whole));
        for (const secret of secrets) expect(streamed).not.toContain(secret);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test('secrets are found by the names of variables and of members', () => {
  expect(secretsOfVariable('region', 'eu-west')).toEqual([]);
  expect(secretsOfVariable('GitHub_Token', 'ghp_x')).toEqual(['ghp_x']);
  expect(secretsOfVariable('config', '{"host":"db","auth":[{"apiKey":"k-123"}]}')).toEqual(['k-123']);
  expect(secretsOfVariable('secrets', '{"a":"inner"}')).toEqual(['{"a":"inner"}', 'inner']);
  expect(
    secretsOfConnection({ connId: 'c', login: 'me', password: 'pass', extra: '{"ssl":"on","token":"t-123"}' }),
  ).toEqual(['pass', 'bWU6cGFzcw==', 't-123']);
});
