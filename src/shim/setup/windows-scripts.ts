// The npm package's shims on Windows. It has no `exec`, so each of its three shells starts Node on a small
// script, which runs the program.
import { powershellQuote, shellQuote } from '../../base/shell-quote.js';
import type { ShimName } from '../../tools/index.js';
import { HEADING, SHIM_FORMAT } from './scripts.js';
import type { ShimSettings } from './scripts.js';

/** Carries the caller's NODE_OPTIONS past Node, which must not obey them, to the program. */
const SAVED_OPTIONS = '_TFX_NODE_OPTIONS';

/** What tells the launcher to run the binary itself. */
export function foregroundArguments(format: number, shim: string, home: string): string[] {
  return [String(format), shim, home, '', 'none', '', 'full'];
}

/** The paths of tfx are here because cmd reads a batch file in the console's code page, and garbles them. */
function nodeScript(shim: ShimName, { launcher, home }: ShimSettings): string {
  const launch = foregroundArguments(SHIM_FORMAT, shim, home);
  return `// ${HEADING}
const { env, argv } = process;
if (env.${SAVED_OPTIONS}) env.NODE_OPTIONS = env.${SAVED_OPTIONS};
for (const name of ['${SAVED_OPTIONS}', '_TFX_NODE', '_TFX_SCRIPT', '_TFX_WORDS', '_TFX_PAIRED']) delete env[name];
argv.splice(2, 0, ...${JSON.stringify(launch)});
const launcher = ${JSON.stringify(launcher)};
if (require('node:fs').existsSync(launcher)) require(launcher);
else {
  console.error('tfx: error: The ${shim} shim cannot find tfx.\\n  Install it, then run \`tfx setup\` to rewrite the shims.');
  process.exitCode = 1;
}
`;
}

/**
 * - `%~dp0` is right only in a subroutine when the shim's name was typed in quotes.
 * - A `call` on the program's own line forgets a Ctrl-C, so cmd does not ask "Terminate batch job?".
 *   An unpaired quote among the arguments would swallow that `call`, so such a line goes without.
 * - The caller's `&&` and `||` heed a last program's status, but not always that of `exit /b`.
 */
function cmdScript(shim: ShimName, { node }: ShimSettings): string {
  const run = '"%_TFX_NODE%" -- "%_TFX_SCRIPT%" %*';
  return `@echo off
rem ${HEADING}
setlocal EnableExtensions DisableDelayedExpansion
goto run
:locate
set "_TFX_SCRIPT=%~dp0${shim}.cjs"
exit /b
:run
call :locate
set "_TFX_NODE=${node.replaceAll('%', '%%')}"
if not exist "%_TFX_NODE%" for %%n in (node.exe) do set "_TFX_NODE=%%~$PATH:n"
if not defined _TFX_NODE echo tfx: error: The ${shim} shim cannot find Node. Install it, then run tfx setup.>&2
if not defined _TFX_NODE exit /b 1
if defined NODE_OPTIONS set ${SAVED_OPTIONS}=%NODE_OPTIONS%
set "NODE_OPTIONS="
set "_TFX_PAIRED="
set _TFX_WORDS=%* & set _TFX_PAIRED=1
if defined _TFX_PAIRED goto paired
${run}
exit /b %ERRORLEVEL%
:paired
${run} & call set _TFX_STATUS=%%ERRORLEVEL%%
"%COMSPEC%" /d /c exit %_TFX_STATUS%
`.replaceAll('\n', '\r\n');
}

/**
 * On the way into a script, PowerShell drops `--`, splits `-chdir=a.b` and `-out:x` in two, and takes `a,b` for
 * a list. The text of the call says where; the values still come from $args, so nothing is evaluated twice.
 */
const POWERSHELL_ARGUMENTS = `function Restore-Arguments($given, $call) {
  $parsed = [Management.Automation.Language.Parser]::ParseInput($call, [ref]$null, [ref]$null)
  $command = $parsed.Find({ $args[0] -is [Management.Automation.Language.CommandAst] }, $false)
  $elements = @($command.CommandElements | Select-Object -Skip 1)
  $dashes = $elements | Where-Object { $_.Extent.Text -eq '--' } | Select-Object -First 1
  $pieces = @($elements | ForEach-Object { $_; if ($_.Argument) { $_.Argument } })
  $splats = @($pieces | Where-Object { $_.Splatted })
  $spare = $given.Count - $pieces.Count + $splats.Count + [int][bool]$dashes
  if (-not $command -or $splats.Count -gt 1 -or $spare -lt 0 -or ($spare -and -not $splats)) { return $given }
  $words = [Collections.Generic.List[object]]::new()
  $next = 0
  $flagEnd = -1
  foreach ($piece in $pieces) {
    if ($piece -eq $dashes) { $words.Add('--'); continue }
    if ($piece.Splatted) { for (; $spare; $spare--) { $words.Add($given[$next++]) }; continue }
    $value = $given[$next++]
    if ($piece.GetType().Name -eq 'ConstantExpressionAst') { $value = $piece.Extent.Text }
    if ($piece.GetType().Name -eq 'ArrayLiteralAst' -and $piece.Extent.Text -notmatch ',\\s') { $value = $value -join ',' }
    $continuesFlag = $piece.Extent.StartOffset -eq $flagEnd
    if ($continuesFlag) { $words[$words.Count - 1] += "$value" } else { $words.Add($value) }
    if ($piece.Argument) { $flagEnd = $piece.Extent.StartOffset + $value.Length }
    elseif ($continuesFlag -or $piece.Extent.Text -like '-*') { $flagEnd = $piece.Extent.EndOffset }
  }
  $words
}`;

function powershellScript(shim: ShimName, { node }: ShimSettings): string {
  // Without the byte order mark, Windows PowerShell reads the file in the system's code page.
  return `\uFEFF# ${HEADING}
Set-StrictMode -Off
${POWERSHELL_ARGUMENTS}
$node = ${powershellQuote(node)}
if (-not (Test-Path -LiteralPath $node)) { $node = 'node' }
try {
  # $MyInvocation.Statement says the same, but only from PowerShell 7.4.
  $position = $MyInvocation.GetType().GetProperty('ScriptPosition', [Reflection.BindingFlags]'Instance, NonPublic')
  $words = @(Restore-Arguments $args $position.GetValue($MyInvocation).Text)
} catch { $words = $args }
$launch = @('--', (Join-Path $PSScriptRoot '${shim}.cjs')) + $words
$status = 1
$env:${SAVED_OPTIONS} = $options = $env:NODE_OPTIONS
$env:NODE_OPTIONS = $null
try {
  if ($MyInvocation.ExpectingInput) { $input | & $node @launch } else { & $node @launch }
  $status = $LASTEXITCODE
} finally {
  $env:NODE_OPTIONS = $options
  $env:${SAVED_OPTIONS} = $null
}
exit $status
`.replaceAll('\n', '\r\n');
}

function gitBashScript({ node }: ShimSettings): string {
  return `#!/bin/sh
# ${HEADING}
_tfx_node=${shellQuote(node)}
[ -x "$_tfx_node" ] || _tfx_node=node
export ${SAVED_OPTIONS}="\${NODE_OPTIONS-}"
unset NODE_OPTIONS
exec "$_tfx_node" -- "$0.cjs" "$@"
`;
}

/** By file name. */
export function windowsScripts(shim: ShimName, settings: ShimSettings): Record<string, string> {
  return {
    [`${shim}.cjs`]: nodeScript(shim, settings),
    [`${shim}.cmd`]: cmdScript(shim, settings),
    [`${shim}.ps1`]: powershellScript(shim, settings),
    [shim]: gitBashScript(settings),
  };
}
