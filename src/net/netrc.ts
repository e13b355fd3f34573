export interface Login {
  login: string;
  password: string;
}

/** The entry for `host` in a .netrc file, or else its default entry. */
export function netrcLogin(text: string, host: string): Login | undefined {
  const withoutComments = text.replace(/\r\n?/g, '\n').replace(/^[ \t]*#.*$/gm, '');
  const words = Array.from(withoutComments.matchAll(/"((?:[^"\\\n]|\\.)*)"|\S+/g), ([word, inQuotes]) =>
    inQuotes === undefined ? word : inQuotes.replace(/\\(.)/g, '$1'),
  );
  const entries: (Login & { machine?: string })[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    if (word === 'default') entries.push({ login: '', password: '' });
    else if (word === 'machine')
      entries.push({ machine: words[++at]?.toLowerCase() ?? '', login: '', password: '' });
    else if (word === 'login' || word === 'password') {
      const value = words[++at] ?? '';
      if (entries.length > 0) entries.at(-1)![word] = value;
    }
  }
  const entry =
    entries.find(({ machine }) => machine === host) ?? entries.find(({ machine }) => machine === undefined);
  return entry && { login: entry.login, password: entry.password };
}
