# shellcheck shell=bash
# Completion for warpspin. Every word comes from the program's own --help.

# The first word of each entry under the headings that match.
_warpspin_terms() {
    sed -n "/^$1:\$/,/^\$/s/^  \([a-z-][a-z0-9-]*\).*/\1/p"
}

_warpspin() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 words='' help word
    COMPREPLY=()
    # What follows -- is another program's, and the shell completes file names.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -- ]] || return 0
    done
    if [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]]; then
        words="$("$program" --help 2>/dev/null | _warpspin_terms commands) --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
        if [[ $current == -* ]]; then
            words=$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help" | sort -u)
        elif [[ $previous == --assume || $previous == --no-assume ]]; then
            words=$(_warpspin_terms assumptions <<<"$help")
        elif [[ $previous =~ ^--[a-z-]+$ ]]; then
            # The choices are written as `--search stall|full`, or as a list that ends the flag's line.
            words=$(sed -nE -e "s/^  $previous ([a-z]+(\|[a-z]+)+).*/\1/p" \
                -e "s/^  $previous .*: ([a-z]+(, [a-z]+)+)\$/\1/p" <<<"$help" | tr '|,' '  ')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _warpspin warpspin
