import { powershellQuote, shellQuote } from '../system/shell-quote.js';
import type { ShimName } from '../tools/index.js';
import { SHIM_FORMAT } from './format.js';
import { HEADING } from './scripts.js';
import type { ShimSettings } from './scripts.js';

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
