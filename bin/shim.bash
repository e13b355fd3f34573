# shellcheck shell=bash disable=SC2154,SC1090
# The part of a shim that runs from a memo, with builtins alone. Written for bash 3.2.
shopt -s execfail
_tfx_shell=bash${BASH_VERSINFO[0]} _tfx_chdir='' _tfx_command='' _tfx_run=''
for _tfx_word; do
  case $_tfx_word in
    -chdir=*) _tfx_chdir=$_tfx_word ;;
    -*) ;;
    *)
      _tfx_command=$_tfx_word
      break
      ;;
  esac
done
# Where the shims are read-only or another user's, as in an image that root built, memos go in the user's own cache.
if [[ ! (-O $0 && -w $0 || -O $_tfx_memos && -w $_tfx_memos) && -O $HOME && ${XDG_CACHE_HOME:-$HOME} == /* ]]; then
  _tfx_memos=${XDG_CACHE_HOME:-$HOME/.cache}/tfx/shared$_tfx_memos
fi
# Names may collide: each memo checks that it is for this directory.
_tfx_memo=$PWD$_tfx_chdir
[[ ${#_tfx_memo} -le 200 ]] || _tfx_memo=${_tfx_memo: -200}
_tfx_memo=$_tfx_memos/$_tfx_shim${_tfx_memo//\//%}
if [[ -O $_tfx_memos && -O $_tfx_memo ]]; then
  # In POSIX mode, a torn memo's syntax error could end the shell.
  _tfx_posix=${POSIXLY_CORRECT+POSIXLY_CORRECT=$POSIXLY_CORRECT}
  unset POSIXLY_CORRECT
  . "$_tfx_memo" >/dev/null 2>&1
  [[ -z $_tfx_posix ]] || export "${_tfx_posix?}"
  if [[ $_tfx_run ]]; then
    eval "$_tfx_run"
    exit 1
  fi
fi
