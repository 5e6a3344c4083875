# Completes conductor and conclave. What `conductor completion` offers is only ever taken as words.

_conductor_complete() {
  local typed=${COMP_WORDS[COMP_CWORD]} word kind=
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      :files) kind=-f ;;
      :folders) kind=-d ;;
      ?*) COMPREPLY+=("$word") ;;
    esac
  done < <(command conductor completion --words "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
  if [[ $kind ]]; then
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen "$kind" -- "${typed#=}")
  fi
}

complete -F _conductor_complete conductor conclave
