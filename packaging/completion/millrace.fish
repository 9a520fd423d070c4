# Completion for fish. The program knows its own commands: see `complete` in its source.
function __millrace_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    set -l offers ($program complete -- $words "$typed" 2>/dev/null)
    switch "$offers[1]"
        case :files
            __fish_complete_path "$typed"
        case :folders
            __fish_complete_directories "$typed"
        case '*'
            string join \n -- $offers
    end
end
complete -c millrace -f -a '(__millrace_complete)'
