import { findTool } from '../../tools/index.js';
import type { Tool } from '../../tools/index.js';

const ASKS_FOR_HELP = /^(-h|--help|-v|--version)$/;

// tenv's flags for what tfx does anyway: pin in the working directory, install, ask the index, list newest first.
const REDUNDANT_FLAGS = new Map([
  ['use', ['-w', '--working-dir', '-i', '--install', '-f', '--force-remote']],
  ['list', ['-d', '--descending']],
  ['list-remote', ['-s', '--stable', '-d', '--descending']],
]);

/** What one of tenv's commands is called here. */
export function commandAfterTool(word: string): string {
  return word === 'detect' ? 'which' : word;
}

function wordsFor(tool: Tool, word: string | undefined): string[] {
  if (word === undefined) return ['which', tool.name, '--explain'];
  if (word === 'reset') return ['config', 'unset', `${tool.name}_default`];
  return [commandAfterTool(word), tool.name];
}

/** `tfx` alone explains this directory, and tenv's `tfx tofu use 1.6` means `tfx use tofu 1.6`. */
export function inOurOrder(args: string[]): string[] {
  const [first, second] = args.flatMap((word, index) =>
    word.startsWith('-') || args[index - 1] === '-C' ? [] : [index],
  );
  const wantsHelp = args.some((word) => ASKS_FOR_HELP.test(word));
  if (first === undefined) return wantsHelp ? args : ['which', '--explain', ...args];
  if (args[first] === 'version') return ['--version'];
  // What follows the tool is the tool's own, even if the -- was forgotten.
  if (args[first] === 'exec' && second && !args.includes('--')) return args.toSpliced(second + 1, 0, '--');
  const tool = findTool(args[first]!);
  if (!tool) return args;
  if (second === undefined && wantsHelp) return ['--help'];

  const ours = wordsFor(tool, second === undefined ? undefined : args[second]);
  const redundant = REDUNDANT_FLAGS.get(ours[0]!) ?? [];
  return args.flatMap((word, index) => {
    if (index === first) return ours;
    return index === second || redundant.includes(word) ? [] : [word];
  });
}
