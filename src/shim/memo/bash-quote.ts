import { shellQuote } from '../../base/shell-quote.js';

/** One bash word in plain ASCII, so that it reads the same in every locale. Text is taken as UTF-8. */
export function bashQuote(value: string | Buffer): string {
  const bytes = (typeof value === 'string' ? Buffer.from(value) : value).toString('latin1');
  if (/^[ -~\n\t]*$/.test(bytes)) return shellQuote(bytes);
  const escape = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `$'${bytes.replace(/[^ -~]|['\\]/g, escape)}'`;
}
