import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { sh, type Shell } from 'dagtide';
import fc from 'fast-check';
import { LastLine } from '../../src/authoring/operators/bash/last-line.js';

const run = (command: Shell) =>
  spawnSync('bash', [], { input: String(command), cwd: tmpdir(), encoding: 'utf8' }).stdout;

const pieces = [...'\'"\\`$ \t\n\r;&|*?~#!(){}<>=-a한😀', '$(echo no)', '$HOME', '\nEOF\n', '\\n', '$&'];
const anyText = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));

test('a value stays itself wherever it is written', () => {
  const script = (v: string) => sh`
    printf '<%s>' ${v} "${v}" '${v}' $'${v}' "it's ${v}" "$(printf '%s.' ${v})" "$( (printf "%s." "${v}") )" \\'${v}
    # it's a comment with ${v}
    cat <<EOF; printf '<%s>' ${v} # another's
"it's ${v}"
EOF
    cat <<'END' > /dev/null
a stray ' and "
END
    cat <<< ${v}; printf '<%s>' $((1 << 2)) a#${v} "\`printf '%s.' ${v}\`"`;
  fc.assert(
    fc.property(anyText, (v) => {
      expect(run(script(v))).toBe(
        `<${v}><${v}><${v}><${v}><it's ${v}><${v}.><${v}.><'${v}>"it's ${v}"\n<${v}>${v}\n<4><a#${v}><${v}.>`,
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a dollar sign or backslash just before a value is literal', () => {
  expect(run(sh`printf '<%s>' $${1} "$${2}" '$${3}' $'$${4}' "\\$${5}" a\\${6} "a\\${7}" "a\\\\${8}" $'a\\${9}'`)).toBe(
    '<$1><$2><$3><$4><$5><a\\6><a\\7><a\\8><a\\9>',
  );
});

test('lists, dates, objects and other commands', () => {
  const flags = [sh`-x ${'a b'}`, sh`-y`];
  expect(run(sh`printf '<%s>' ${['a b', 1]} ${[]} ${''} ${new Date(0)} ${{ k: [true] }} ${2n} ${flags}`)).toBe(
    '<a b><1><><1970-01-01T00:00:00.000Z><{"k":[true]}><2><-x><a b><-y>',
  );
  expect(run(sh`${sh.raw('echo a;')} ${sh.raw`echo ${'b c'} {{ ds }}`}`)).toBe('a\nb c {{ ds }}\n');
  expect(run(sh`echo $HOME${'x'} $(( ${4} * (1 + ${'-3'}) ))`)).toBe(`${process.env.HOME}x -8\n`);
});

test.each<[Shell, RegExp]>([
  [sh`ls /data/${undefined}`, /Value 1 .* is undefined/],
  [sh`echo ${'a'} ${[null]}`, /Value 2 .* is null/],
  [sh`echo ${Promise.resolve(1)}`, /Promise.*Await it/],
  [sh`echo ${'a\0b'}`, /NUL/],
  [sh`echo $(( ${'a[$(echo no)]'} ))`, /whole number/],
  [sh`cat <<'EOF'\n${'a'}\nEOF`, /quoted delimiter/],
])('a value that cannot be written is refused: %#', (command, message) => {
  expect(() => String(command)).toThrow(message);
});

test('the last line is the same however the output is cut up, and is never a part of one', () => {
  const output = fc.array(fc.constantFrom('\n', '\r\n', ' ', 'a', '한')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(output, fc.integer({ min: 1, max: 9 }), (text, size) => {
      const [lastLine, bytes] = [new LastLine(8), Buffer.from(text)];
      for (let at = 0; at < bytes.length; at += size) lastLine.add(bytes.subarray(at, at + size));
      const line = text.replace(/\n$/, '').split('\n').at(-1)!;
      expect(lastLine.text()).toBe(Buffer.byteLength(line) > 8 ? undefined : line.trimEnd());
    }),
    { seed: 1, numRuns: 500 },
  );
});
