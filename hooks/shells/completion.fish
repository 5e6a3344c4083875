# Completes conductor and conclave. What `conductor completion` offers is only ever taken as words.

function __conductor_complete
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l offers (command conductor completion --words $before "$typed" 2>/dev/null)
    switch "$offers[1]"
        case :files
            __fish_complete_path "$typed"
        case :folders
            __fish_complete_directories "$typed"
        case '?*'
            printf '%s\n' $offers
    end
end

for name in conductor conclave
    complete --command $name --erase
    complete --command $name --no-files --arguments '(__conductor_complete)'
end
