# Completes conductor and conclave. What `conductor completion` offers is only ever taken as words.

_conductor_complete() {
  local typed=${COMP_WORDS[COMP_CWORD]} rest=$COMP_LINE words=() word lead kind=
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do # bash cuts a word at each : and =
    if [[ ${#words[@]} -gt 0 && $rest != [[:space:]]* ]]; then
      words[${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
    rest=${rest#*"$word"}
  done
  [[ $typed == = ]] && typed=
  lead=${words[${#words[@]} - 1]%"$typed"} # it replaces only what follows the last cut
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      :files) kind=-f ;;
      :folders) kind=-d ;;
      ?*) COMPREPLY+=("${word#"$lead"}") ;;
    esac
  done < <(command conductor completion --words "${words[@]}" 2>/dev/null)
  if [[ $kind ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$kind" -- "$typed")
  fi
}

complete -F _conductor_complete conductor conclave
