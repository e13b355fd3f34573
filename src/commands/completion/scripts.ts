// Each script only relays `tfx __complete`, so a saved copy stays right when tfx gains a command.
// Its answer is a "word<tab>note" per line, or ":files" or ":folders".
import { TfxError } from '../../errors.js';
import { chooseShell } from '../../shim/setup/shells.js';
import type { Shell } from '../../shim/setup/shells.js';
import type { Environment } from '../../base/recorder.js';

// Written for bash 3.2, which has no compopt and so completes no paths here.
const BASH = `_tfx_complete() {
  local line=\${COMP_LINE:0:COMP_POINT} current='' word
  local -a words
  # Not COMP_WORDS, which is split at @ and = too. Without -r, a backslash keeps a space in its word.
  IFS=$' \\t' read -a words <<<"$line"
  if [[ $line != *[[:space:]] ]]; then
    current=\${words[\${#words[@]} - 1]}
    unset "words[\${#words[@]} - 1]"
  fi
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    case $word in
      :files) compopt -o default 2>/dev/null ;;
      :folders) compopt -o dirnames 2>/dev/null ;;
      *) COMPREPLY+=("\${word#"\${current%"$2"}"}") ;;
    esac
  done < <(command tfx __complete "--current=$current" -- "\${words[@]:1}" 2>/dev/null)
}
complete -o nosort -F _tfx_complete tfx 2>/dev/null || complete -F _tfx_complete tfx`;

const ZSH = `#compdef tfx
_tfx() {
  local line
  local -a offers
  for line in \${(f)"$(command tfx __complete "--current=$PREFIX" -- "\${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"}; do
    case $line in
      :files) _files; return ;;
      :folders) _files -/; return ;;
      *) offers+=("\${\${\${line%%$'\\t'*}//:/\\\\:}}\${\${line#*$'\\t'}:+:\${line#*$'\\t'}}") ;;
    esac
  done
  _describe -V tfx offers
}
if [[ $funcstack[1] == _tfx ]]; then
  _tfx "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
  compdef _tfx tfx
fi`;

const FISH = `function __tfx_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l offers (command tfx __complete "--current=$current" -- $words 2>/dev/null)
    switch "$offers[1]"
        case :files
            __fish_complete_path "$current"
        case :folders
            __fish_complete_directories "$current"
        case '*'
            string join \\n -- $offers
    end
end
complete --command tfx --erase
complete --command tfx --no-files --keep-order --arguments '(__tfx_complete)'`;

const POWERSHELL = `Register-ArgumentCompleter -Native -CommandName tfx -ScriptBlock {
  param($current, $command, $cursor)
  $earlier = $command.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor }
  $words = @($earlier | ForEach-Object { $_.Extent.Text.Trim('"', "'") })
  $status = $global:LASTEXITCODE
  $offers = @(tfx __complete "--current=$current" '--' @words 2>$null)
  $global:LASTEXITCODE = $status
  # Given nothing, PowerShell completes paths by itself.
  if ($offers -like ':*') { return }
  if (-not $offers) { return '' }
  foreach ($offer in $offers) {
    $word, $note = $offer -split "\`t"
    [Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$note ")
  }
}`;

const SCRIPTS: Partial<Record<Shell['name'], string>> = {
  bash: BASH,
  zsh: ZSH,
  fish: FISH,
  powershell: POWERSHELL,
};

/** For the shell that was named or, failing that, the user's own. */
export function completionScript(env: Environment, named?: string): { shell: string; script: string } {
  const shell = chooseShell(env, named).name;
  const script = SCRIPTS[shell];
  if (script) return { shell, script };
  throw new TfxError('no-completion', `There are no completions for ${shell}.`, {
    hint: `Name one of: ${Object.keys(SCRIPTS).join(', ')}.`,
  });
}
