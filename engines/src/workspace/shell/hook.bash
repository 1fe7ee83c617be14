_jarvis_env_hook() {
  local _jarvis_env_code=$? _jarvis_env_now=
  if [[ -r $_jarvis_env_file ]]; then IFS= read -r _jarvis_env_now < "$_jarvis_env_file" || :; fi
  if [[ "$_jarvis_env_now" != "$_jarvis_env_stamp" || "$PWD|${HOME-}|${JARVIS_CODE_HOME-}" != "$_jarvis_env_place" ]]; then
    _jarvis_env_stamp=$_jarvis_env_now _jarvis_env_place="$PWD|${HOME-}|${JARVIS_CODE_HOME-}"
    eval "$(@PROGRAM@ env hook bash --changes-since="$_jarvis_env_digest")"
  fi
  return "$_jarvis_env_code"
}
if [[ "${PROMPT_COMMAND[*]-}" != *_jarvis_env_hook* ]]; then
  # It expands to nothing in a child that inherits PROMPT_COMMAND without the function.
  PROMPT_COMMAND='${_jarvis_env_place+_jarvis_env_hook}'"${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}"
fi
_jarvis_env_file= _jarvis_env_stamp= _jarvis_env_place= _jarvis_env_digest=
_jarvis_env_hook
