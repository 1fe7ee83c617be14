function _jarvis_env_hook --on-event fish_prompt
    set -l _jarvis_env_code $status
    set -l _jarvis_env_now
    test -r "$_jarvis_env_file"; and read _jarvis_env_now <$_jarvis_env_file
    if test "$_jarvis_env_now|$PWD|$HOME|$JARVIS_CODE_HOME" != "$_jarvis_env_stamp|$_jarvis_env_place"
        set -g _jarvis_env_stamp "$_jarvis_env_now"
        set -g _jarvis_env_place "$PWD|$HOME|$JARVIS_CODE_HOME"
        @PROGRAM@ env hook fish --changes-since="$_jarvis_env_digest" | source
    end
    return $_jarvis_env_code
end
set -g _jarvis_env_place
set -g _jarvis_env_digest
_jarvis_env_hook
