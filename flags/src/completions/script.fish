function @FUNCTION@
    printf %s (commandline --current-process --cut-at-cursor | string collect) | command @COMMAND@ fish --offer= 2>/dev/null
end
complete --command @PROGRAM@ --no-files --keep-order --arguments '(@FUNCTION@)'
