import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import type { Value } from '../hcl/evaluate.js';

/** The resolver cannot await an import, and a call that reads no YAML should not pay for it. */
export function loadYaml(): typeof Yaml {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require('yaml') as typeof Yaml;
  } catch {
    // Only the bundles have `require`.
    return createRequire(import.meta.filename)('yaml') as typeof Yaml;
  }
}

/** A full version, a constraint or a word. Parsers disagree on unquoted numbers, dates and words such as `no`. */
function isSurelyText(unquoted: string): boolean {
  if (/^(y|n|yes|no|on|off|true|false|null)$/i.test(unquoted)) return false;
  return /^(\d+\.\d+\.\d|[<>=~]\S*\s|[a-z])/i.test(unquoted);
}

/** Terragrunt's `yamldecode`, for maps and text. All else in the document is unknown. */
export function yamldecode(text: string): Value | undefined {
  const { isMap, isScalar, parseDocument } = loadYaml();
  const valueOf = (node: unknown): Value | undefined => {
    if (isScalar<string>(node)) {
      const isText = node.type !== 'PLAIN' || isSurelyText(node.value);
      return isText && !node.tag ? node.value : undefined;
    }
    if (!isMap(node) || node.has('<<')) return undefined;
    return new Map(node.items.map(({ key, value }) => [String(key), valueOf(value)]));
  };
  const { contents, errors } = parseDocument(text, {
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
  });
  return errors.length > 0 ? undefined : valueOf(contents);
}
