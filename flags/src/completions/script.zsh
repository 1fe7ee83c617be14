#compdef @PROGRAM@
@FUNCTION@() {
  local -a offers finished unfinished
  offers=(${(f)"$(print -rn -- "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" | command @COMMAND@ zsh --offer= 2>/dev/null)"})
  finished=(${${(M)offers:#+*}#?})
  unfinished=(${${(M)offers:#-*}#?})
  _describe -V values finished -Q -- unfinished -Q -S ''
}
if [[ ${zsh_eval_context[-1]} == loadautofunc ]]; then
  @FUNCTION@ "$@"
else
  compdef @FUNCTION@ @PROGRAM@
fi
