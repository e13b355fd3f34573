# shellcheck shell=sh disable=SC2154
# The part of a shim that asks tfx what to run. tfx puts the _tfx_ settings above it.
_tfx_ask() {
  # These would steer tfx's runtime. This is a subshell, so the engine still gets them.
  unset NODE_OPTIONS
  if [ "$_tfx_shell" = sh ]; then
    # Only bash can list names. Words of the values come too, and unsetting those does no harm.
    set -f
    for _tfx_word in $(export -p); do
      case ${_tfx_word%%=*} in *[!A-Za-z0-9_]*) ;; BUN_*) unset "${_tfx_word%%=*}" ;; esac
    done
  else
    eval 'unset "${!BUN_@}"'
  fi
  # The standalone program's runtime would otherwise report a crash to its makers.
  export DO_NOT_TRACK=1
  # Loading extra certificates can triple Node's start-up time, and only downloads need them.
  [ "$1" = fetch ] || unset NODE_EXTRA_CA_CERTS
  set -- 1 "$_tfx_shim" "$_tfx_home" "$_tfx_memo" "$_tfx_shell" "$$" "$@"
  if [ -x "$_tfx_program" ]; then exec "$_tfx_program" __launch "$@"; fi
  [ -x "$_tfx_node" ] || _tfx_node=$(command -v node)
  if [ -n "$_tfx_node" ] && [ -f "$_tfx_launcher" ]; then exec "$_tfx_node" "$_tfx_launcher" "$@"; fi
  # tfx has moved. The one on PATH may be either build.
  if [ -n "$_tfx_node$_tfx_program" ] && command -v tfx >/dev/null; then
    PATH=${_tfx_node:+${_tfx_node%/*}:}$PATH
    exec tfx __launch "$@"
  fi
  [ -n "$_tfx_program" ] && _tfx_lost=tfx || _tfx_lost='Node or tfx'
  printf '%s\n' "tfx: error: The $_tfx_shim shim cannot find $_tfx_lost." \
    "  Install what is missing, then run \`tfx setup\` to rewrite the shims." >&2
  exit 1
}

_tfx_run=$(_tfx_ask first "$@" </dev/null) || {
  # Status 75 asks for the network. A shell puts off SIGINT during $(...), but not during `wait`.
  [ $? = 75 ] || exit 1
  # Bash 3.2 would end an interrupted `wait` with status 129.
  trap 'trap - INT; kill -INT $$' INT
  _tfx_ask fetch "$@" </dev/null >/dev/null &
  wait $! && trap - INT && _tfx_run=$(_tfx_ask last "$@" </dev/null)
} || exit 1
eval "$_tfx_run"
exit 1
