function _jarvis_env_run
    set -l _jarvis_env_program @PROGRAM@
    test -x $_jarvis_env_program; or set _jarvis_env_program (command -s jarvis-flags)
    if test -n "$_jarvis_env_program"
        $_jarvis_env_program env hook fish $argv | source
    else if test -n "$_jarvis_env_digest"
        echo @GONE@ >&2
        for _jarvis_env_marker in (set -nx | string match '_JARVIS_ENV_WAS_*')
            set -l _jarvis_env_name (string replace _JARVIS_ENV_WAS_ '' $_jarvis_env_marker)
            switch "$$_jarvis_env_marker"
                case '=*'
                    set -gx $_jarvis_env_name (string split -m1 = -- "$$_jarvis_env_marker")[2]
                case ':*'
                    set -gu $_jarvis_env_name (string split -m1 : -- "$$_jarvis_env_marker")[2]
                case '*'
                    set -eg $_jarvis_env_name
            end
            set -eg $_jarvis_env_marker
        end
        set -eg _JARVIS_ENV_WORKSPACE
        set -g _jarvis_env_digest
    end
end
function _jarvis_env_update
    set -l _jarvis_env_now
    test -r "$_jarvis_env_file"; and read _jarvis_env_now <$_jarvis_env_file
    if test "$_jarvis_env_now|$PWD|$HOME|$JARVIS_CODE_HOME" != "$_jarvis_env_stamp|$_jarvis_env_place"
        set -g _jarvis_env_stamp "$_jarvis_env_now"
        set -g _jarvis_env_place "$PWD|$HOME|$JARVIS_CODE_HOME"
        _jarvis_env_run --changes-since="$_jarvis_env_digest"
    end
end
function _jarvis_env_hook --on-event fish_prompt --on-variable PWD
    set -l _jarvis_env_code $status
    _jarvis_env_update
    if set -q _JARVIS_ENV_WORKSPACE; and functions -q __direnv_export_eval
        _jarvis_env_run --direnv
    end
    return $_jarvis_env_code
end
# Handlers run in the order of their definition, and direnv's must run after ours.
if functions -q __direnv_export_eval
    functions __direnv_export_eval | source
end
set -g _jarvis_env_place
set -g _jarvis_env_digest
_jarvis_env_update
