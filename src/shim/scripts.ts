import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { packageFile } from '../system/package-info.js';
import { powershellQuote, shellQuote } from '../system/shell-quote.js';
import type { ShimName } from '../tools/index.js';
import { SHIM_FORMAT, SHIM_MARK } from './format.js';

/** What is written into every shim. */
export interface ShimSettings {
  node: string;
  launcher: string;
  /** Stands in for TFX_HOME when that is unset; may be empty. */
  home: string;
}

const HEADING = `${SHIM_MARK}, format ${SHIM_FORMAT}. Do not edit: tfx setup rewrites it.`;

/** Bash reads every byte of a shim on every call, so comments and indents stay behind. */
function template(name: string): string {
  return readFileSync(packageFile('bin', name), 'utf8').replace(/^ *(#.*\n|\n)?/gm, '');
}

function assignments(values: Record<string, string>): string {
  const words = Object.entries(values).map(([name, value]) => `_tfx_${name}=${shellQuote(value)}`);
  return `${words.join(' ')}\n`;
}

/** With -p, bash runs no $BASH_ENV and imports no functions or options. Other shells always ask Node. */
export function posixShim(shim: ShimName, settings: ShimSettings, shell: string, memos: string): string {
  const start = basename(shell).startsWith('bash')
    ? `#!${shell} -p\n# ${HEADING}\n${assignments({ shim, memos })}${template('shim.bash')}`
    : `#!${shell}\n# ${HEADING}\n${assignments({ shim, memo: '', shell: 'sh' })}`;
  return start + assignments({ ...settings }) + template('shim.sh');
}

/** By file name: for cmd, for PowerShell, and for Git Bash. Node stands in for `exec` in all three. */
export function windowsShims(shim: ShimName, { node, launcher, home }: ShimSettings): Record<string, string> {
  // Windows PowerShell drops empty arguments, so "-" stands for none.
  const launch = [launcher, String(SHIM_FORMAT), shim, home || '-', '-', 'none', '-', 'full'];
  const cmdQuote = (text: string): string => `"${text.replaceAll('%', '%%').replace(/\\$/, '\\\\')}"`;
  return {
    [`${shim}.cmd`]: [
      '@echo off',
      `rem ${HEADING}`,
      'setlocal DisableDelayedExpansion',
      'set "NODE_OPTIONS="',
      `set "_TFX_NODE=${node.replaceAll('%', '%%')}"`,
      'if not exist "%_TFX_NODE%" set "_TFX_NODE=node"',
      `"%_TFX_NODE%" ${launch.map(cmdQuote).join(' ')} %*`,
      'exit /b %ERRORLEVEL%',
      '',
    ].join('\r\n'),
    [`${shim}.ps1`]: [
      `\uFEFF# ${HEADING}`,
      `$node = ${powershellQuote(node)}`,
      "if (-not (Test-Path -LiteralPath $node)) { $node = 'node' }",
      `$launch = ${launch.map(powershellQuote).join(', ')}`,
      'if ($MyInvocation.ExpectingInput) { $input | & $node @launch @args } else { & $node @launch @args }',
      'exit $LASTEXITCODE',
      '',
    ].join('\r\n'),
    [shim]: [
      '#!/bin/sh',
      `# ${HEADING}`,
      `_tfx_node=${shellQuote(node)}`,
      '[ -x "$_tfx_node" ] || _tfx_node=node',
      `exec "$_tfx_node" ${launch.map(shellQuote).join(' ')} "$@"`,
      '',
    ].join('\n'),
  };
}
