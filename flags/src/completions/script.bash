@FUNCTION@() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    printf %s "${COMP_LINE:0:COMP_POINT}" | command @COMMAND@ bash --offer="$COMP_WORDBREAKS" 2>/dev/null
  )
}
complete -o nospace -F @FUNCTION@ @PROGRAM@
