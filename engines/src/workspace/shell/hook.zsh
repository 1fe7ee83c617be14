_jarvis_env_run() {
  emulate -L zsh
  local _jarvis_env_program=@PROGRAM@ _jarvis_env_marker _jarvis_env_name
  [[ -x $_jarvis_env_program ]] || _jarvis_env_program=$(hash -r; whence -p jarvis-flags) || :
  if [[ -n $_jarvis_env_program ]]; then
    eval "$("$_jarvis_env_program" env hook zsh "$1")"
  elif [[ -n $_jarvis_env_digest ]]; then
    echo @GONE@ >&2
    for _jarvis_env_marker in ${(k)parameters[(I)_JARVIS_ENV_WAS_*]}; do
      _jarvis_env_name=${_jarvis_env_marker#_JARVIS_ENV_WAS_}
      unset -v $_jarvis_env_name
      [[ -z ${(P)_jarvis_env_marker} ]] || typeset -g "$_jarvis_env_name=${${(P)_jarvis_env_marker}#?}"
      [[ ${(P)_jarvis_env_marker} != '='* ]] || export $_jarvis_env_name
      unset -v $_jarvis_env_marker
    done
    unset -v _JARVIS_ENV_WORKSPACE
    _jarvis_env_digest=
  fi
}
_jarvis_env_update() {
  emulate -L zsh
  local _jarvis_env_now=
  if [[ -r $_jarvis_env_file ]]; then IFS= read -r _jarvis_env_now < "$_jarvis_env_file" || :; fi
  if [[ "$_jarvis_env_now" != "$_jarvis_env_stamp" || "$PWD|${HOME-}|${JARVIS_CODE_HOME-}" != "$_jarvis_env_place" ]]; then
    _jarvis_env_stamp=$_jarvis_env_now _jarvis_env_place="$PWD|${HOME-}|${JARVIS_CODE_HOME-}"
    _jarvis_env_run --changes-since="$_jarvis_env_digest"
  fi
}
_jarvis_env_hook() {
  emulate -L zsh
  _jarvis_env_update
  if [[ -n ${_JARVIS_ENV_WORKSPACE-} ]] && typeset -f _direnv_hook >/dev/null; then _jarvis_env_run --direnv; fi
  return 0
}
() {
  emulate -L zsh
  typeset -ga precmd_functions chpwd_functions
  precmd_functions=(_jarvis_env_hook ${precmd_functions:#_jarvis_env_hook})
  chpwd_functions=(_jarvis_env_hook ${chpwd_functions:#_jarvis_env_hook})
}
typeset -g _jarvis_env_file= _jarvis_env_stamp= _jarvis_env_place= _jarvis_env_digest=
_jarvis_env_update
