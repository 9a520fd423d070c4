# Completion for bash. The program knows its own commands: see `complete` in its source.
_millrace() {
    local word words=() offers
    # Bash splits --mode=local into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    mapfile -t offers < <("$1" complete -- "${words[@]}" "$2" 2>/dev/null)
    COMPREPLY=()
    case ${offers[0]-} in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) COMPREPLY=("${offers[@]%%$'\t'*}") ;;
    esac
}
complete -F _millrace millrace
