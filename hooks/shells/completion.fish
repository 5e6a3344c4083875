# Completes conductor and conclave. What `conductor completion` offers is only ever taken as words.

function __conductor_complete
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l offers (command conductor completion --words $before "$typed" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]*=' "$typed")
    set -l path (string replace --regex -- '^--[^=]*=' '' "$typed")
    switch "$offers[1]"
        case :files
            printf '%s\n' "$flag"(__fish_complete_path "$path")
        case :folders
            printf '%s\n' "$flag"(__fish_complete_directories "$path")
        case '?*'
            printf '%s\n' $offers
    end
end

for name in conductor conclave
    complete --command $name --erase
    complete --command $name --no-files --arguments '(__conductor_complete)'
end
