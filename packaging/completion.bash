# shellcheck shell=bash
# Bash completion for tensorstep. Subcommands, options and choices come from the program's own --help.

_tensorstep() {
    local program=$1 current=$2 previous=$3
    local help subcommands words=''
    help=$("$program" --help 2>/dev/null) || return
    subcommands=$(awk '/^[^ ]/ { inside = ($0 == "Subcommands:") } inside && /^  [a-z]/ { print $1 }' <<<"$help")
    if [ "$COMP_CWORD" -gt 1 ] && grep -qxF -e "${COMP_WORDS[1]}" <<<"$subcommands"; then
        help=$("$program" "${COMP_WORDS[1]}" --help)
    fi

    if [[ $current == -* ]]; then
        words=$(awk '/^  -/ { gsub(",", " ", $1); print $1 }' <<<"$help")
    elif [ "$COMP_CWORD" -eq 1 ]; then
        words=$subcommands
    else
        # Choices are listed as "one|two=default". A capital marks a placeholder, such as FILE.
        words=$(awk -v option="$previous" '$1 == option && $2 ~ /\|/ && $2 !~ /[A-Z]/ {
            sub(/=.*/, "", $2); gsub(/\|/, " ", $2); print $2 }' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    if [ "$COMP_CWORD" -eq 1 ] && [[ $current != -* ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
    fi
}

complete -o default -o filenames -F _tensorstep tensorstep
