import type { Context } from '../../base/context.js';
import { findTool, TOOLS } from '../../tools/index.js';
import { GLOBAL_OPTIONS } from '../shared/command.js';
import type { CommandDefinition, OptionDefinition } from '../shared/command.js';
import { commandAfterTool } from '../shared/word-order.js';
import { toolOffers, valuesFor } from './values.js';
import type { Completion, Offer } from './values.js';

const HELP_OPTION: OptionDefinition = { flags: '-h, --help', description: 'show the usage' };
const VERSION_OPTION: OptionDefinition = { flags: '-v, --version', description: "show tfx's version" };

const namesOf = ({ flags }: OptionDefinition): string[] =>
  flags.split(/[, ]+/).filter((word) => word[0] === '-');
const placeholderOf = ({ flags }: OptionDefinition): string | undefined => /<.*>/.exec(flags)?.[0];

/** What the words before the cursor amount to. */
interface Line {
  /** The command first, in tfx's own order. */
  positionals: string[];
  options: OptionDefinition[];
  /** The placeholder of a flag that still lacks its value. */
  awaited?: string;
  isPastDashes: boolean;
}

function readLine(commands: CommandDefinition[], words: string[]): Line {
  const line: Line = { positionals: [], options: [...GLOBAL_OPTIONS, HELP_OPTION], isPastDashes: false };
  const { positionals, options } = line;
  for (const word of words) {
    if (line.awaited) line.awaited = undefined;
    else if (word === '--') line.isPastDashes = true;
    else if (word.startsWith('-') && !line.isPastDashes) {
      const option = options.find((each) => namesOf(each).includes(word));
      line.awaited = option && placeholderOf(option);
    } else {
      const followsTool = positionals.length === 1 && findTool(positionals[0]!);
      const unaliased = commands.find(({ alias }) => alias === word)?.name ?? word;
      if (followsTool) positionals.unshift(commandAfterTool(unaliased));
      else positionals.push(positionals.length === 0 ? unaliased : word);
      if (followsTool || positionals.length === 1)
        options.unshift(...(commands.find(({ name }) => name === positionals[0])?.options ?? []));
    }
  }
  return line;
}

function offersFor(context: Context, commands: CommandDefinition[], line: Line, current: string): Completion {
  const [command = '', ...args] = line.positionals;
  const position = { context, command, args, current };
  if (line.awaited) return valuesFor(line.awaited, position);
  if (current.startsWith('-') && !line.isPastDashes) {
    const options = command ? line.options : [...line.options, VERSION_OPTION];
    return options.map((option) => ({ word: namesOf(option).at(-1)!, note: option.description }));
  }

  const listed = (among: CommandDefinition[]): Offer[] =>
    among.map(({ name, summary }) => ({ word: name, note: summary }));
  // Tools come first only in tenv's word order, so they wait for a letter.
  if (!command) return [...listed(commands), ...(current ? toolOffers(TOOLS) : [])];
  if (command === 'help') return args.length === 0 ? listed(commands) : [];
  if (findTool(command))
    return listed(commands.filter((each) => /^.(tool|shim)[>\]]/.test(each.arguments ?? '')));

  const placeholders = commands.find(({ name }) => name === command)?.arguments?.split(' ') ?? [];
  const placeholder = placeholders[args.length] ?? placeholders.find((each) => each.includes('...'));
  return placeholder ? valuesFor(placeholder, position) : [];
}

/** What may stand at the cursor, worked out from the commands' definitions. It never uses the network. */
export function complete(
  context: Context,
  all: CommandDefinition[],
  words: string[],
  current: string,
): Completion {
  const commands = all.filter(({ hidden }) => !hidden);
  const offers = offersFor(context, commands, readLine(commands, words), current);
  return Array.isArray(offers) ? offers.filter(({ word }) => word.startsWith(current)) : offers;
}
