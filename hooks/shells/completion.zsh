# Completes conductor and conclave. What `conductor completion` offers is only ever taken as words.

_conductor_complete() {
  local -a offers
  offers=(${(f)"$(command conductor completion --words "${(@Q)words[1,CURRENT]}" 2>/dev/null)"})
  case $offers[1] in
    :files) compset -P '--*='; _files ;;
    :folders) compset -P '--*='; _files -/ ;;
    *)
      offers=(${${offers%$'\t'}/$'\t'/:})
      _describe conductor offers
      ;;
  esac
}

compdef _conductor_complete conductor conclave
