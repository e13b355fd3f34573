import { findTool } from '../tools/index.js';

// tenv's commands that follow a tool's name, and what they are called here.
const AFTER_TOOL = new Map([
  ...['use', 'install', 'uninstall', 'list', 'list-remote'].map((name) => [name, name] as const),
  ['detect', 'which'],
]);

/** `tfx` alone explains this folder, and tenv's `tfx tofu use 1.6` means `tfx use tofu 1.6`. */
export function inOurOrder(args: string[]): string[] {
  const words = args.flatMap((word, index) =>
    word.startsWith('-') || args[index - 1] === '-C' ? [] : [index],
  );
  const [first, second] = words;
  if (first === undefined) {
    return args.some((word) => /^(-h|--help|-v|--version)$/.test(word))
      ? args
      : ['which', '--explain', ...args];
  }
  const tool = findTool(args[first]!);
  const command = second === undefined ? undefined : AFTER_TOOL.get(args[second]!);
  if (!tool || !command) return args;
  // tenv's -w asks for a pin in the working directory, which is what `use` writes anyway.
  const isRedundant = (word: string): boolean =>
    command === 'use' && (word === '-w' || word === '--working-dir');
  return args
    .with(first, command)
    .with(second!, tool.name)
    .filter((word) => !isRedundant(word));
}
