#compdef millrace
# Completion for zsh. The program knows its own commands: see `complete` in its source.
local -a offers
offers=(${(f)"$($words[1] complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
case $offers[1] in
:files) _files ;;
:folders) _files -/ ;;
*)
    offers=(${offers/$'\t'/:})
    _describe millrace offers
    ;;
esac
