import fc from 'fast-check';

const HCL_PIECES = [
  ...'{}[]()"\\\n\r=,:.#$%~-\0é',
  '${',
  '%{',
  '/*',
  '*/',
  '<<EOT\n',
  '\nEOT\n',
  '\\u12',
  '<<<<<<< ',
];

/** One of `samples`, with a few stretches cut out or replaced by `pieces`. */
export function mutated(samples, pieces = HCL_PIECES) {
  const edit = fc.tuple(fc.nat(), fc.nat(4), fc.constantFrom('', ...pieces));
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 5 }))
    .map(([sample, edits]) =>
      edits.reduce((text, [position, length, piece]) => {
        const start = position % (text.length + 1);
        return text.slice(0, start) + piece + text.slice(start + length);
      }, sample),
    );
}
