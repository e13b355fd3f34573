import type { Lexer } from './lexer.js';
import type { Mention } from './syntax.js';

/** Works on tokens, so it also sees into what the expression parser leaves unknown. */
export function collectMentions(lexer: Lexer): Mention[] {
  const mentions: Mention[] = [];
  while (!lexer.is('end')) {
    const { start, token } = lexer;
    let name = lexer.source;
    lexer.next();
    // The `b` of `a[0].b` starts nothing.
    if (token === '.') lexer.accept('name');
    if (token !== 'name') continue;
    while (lexer.is('.') || lexer.is('::')) {
      const separator = lexer.token;
      lexer.next();
      if (!lexer.is('name')) break;
      name += separator + lexer.source;
      lexer.next();
    }
    mentions.push({ name, isCall: lexer.is('('), start });
  }
  return mentions;
}
