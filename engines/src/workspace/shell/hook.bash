_jarvis_env_run() {
  local _jarvis_env_program=@PROGRAM@ _jarvis_env_marker _jarvis_env_name
  [[ -x $_jarvis_env_program ]] || _jarvis_env_program=$(type -P jarvis-flags) || :
  if [[ -n $_jarvis_env_program ]]; then
    eval "$("$_jarvis_env_program" env hook bash "$1")"
  elif [[ -n $_jarvis_env_digest ]]; then
    echo @GONE@ >&2
    for _jarvis_env_marker in ${!_JARVIS_ENV_WAS_@}; do
      _jarvis_env_name=${_jarvis_env_marker#_JARVIS_ENV_WAS_}
      unset -v "$_jarvis_env_name"
      [[ -z ${!_jarvis_env_marker} ]] || printf -v "$_jarvis_env_name" %s "${!_jarvis_env_marker:1}"
      [[ ${!_jarvis_env_marker} != =* ]] || export "$_jarvis_env_name"
      unset -v "$_jarvis_env_marker"
    done
    unset -v _JARVIS_ENV_WORKSPACE
    _jarvis_env_digest=
  fi
}
_jarvis_env_update() {
  local _jarvis_env_now=
  if [[ -r $_jarvis_env_file ]]; then IFS= read -r _jarvis_env_now < "$_jarvis_env_file" || :; fi
  if [[ "$_jarvis_env_now" != "$_jarvis_env_stamp" || "$PWD|${HOME-}|${JARVIS_CODE_HOME-}" != "$_jarvis_env_place" ]]; then
    _jarvis_env_stamp=$_jarvis_env_now _jarvis_env_place="$PWD|${HOME-}|${JARVIS_CODE_HOME-}"
    _jarvis_env_run --changes-since="$_jarvis_env_digest"
  fi
}
_jarvis_env_hook() {
  local _jarvis_env_code=$?
  _jarvis_env_update
  if [[ -n ${_JARVIS_ENV_WORKSPACE-} ]] && declare -F _direnv_hook >/dev/null; then _jarvis_env_run --direnv; fi
  return "$_jarvis_env_code"
}
if [[ "${PROMPT_COMMAND[*]-}" != *_jarvis_env_hook* ]]; then
  # It expands to nothing in a child that inherits PROMPT_COMMAND without the function.
  # With `&& :`, passing on the last command's status does not end a shell under `set -e`.
  PROMPT_COMMAND='${_jarvis_env_place+_jarvis_env_hook} && :'"${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}"
fi
_jarvis_env_follow() {
  local _jarvis_env_own _jarvis_env_move="builtin $1"
  if _jarvis_env_own=$(declare -f "$1"); then
    [[ $_jarvis_env_own != *_jarvis_env_update* ]] || return 0
    # Each copy has a new name, because the user's function may call an earlier wrapper of ours.
    _jarvis_env_move=_jarvis_env_$1_$((_jarvis_env_copies = ${_jarvis_env_copies-0} + 1))
    eval "$_jarvis_env_move${_jarvis_env_own#"$1"}"
    [[ $(declare -pF "$1") != *' -fx '* ]] || export -f "$_jarvis_env_move"
  fi
  eval "function $1 {
    local _jarvis_env_code=0
    $_jarvis_env_move \"\$@\" || _jarvis_env_code=\$?
    [[ -z \${_jarvis_env_place+set} ]] || _jarvis_env_update
    return \"\$_jarvis_env_code\"
  }"
}
_jarvis_env_follow cd
_jarvis_env_follow pushd
_jarvis_env_follow popd
_jarvis_env_file= _jarvis_env_stamp= _jarvis_env_place= _jarvis_env_digest=
_jarvis_env_update
