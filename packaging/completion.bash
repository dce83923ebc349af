# Bash completion for hbload. Commands, flags and their values come from the program's own --help.

# Bash cuts words at : and =, which table names and flags hold. This fills `words` with whole ones.
_hbload_join_words() {
    local piece rest=" ${COMP_LINE:0:COMP_POINT}"
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $rest == [[:blank:]]* ]]; then words+=("$piece"); else words[-1]+=$piece; fi
        rest=${rest#*"$piece"}
    done
}

# Offers those of its arguments that start with `current`, less what bash will not replace.
_hbload_offer() {
    local choice kept=${current%"$replaced"}
    for choice; do
        [[ $choice == "$current"* ]] && COMPREPLY+=("${choice#"$kept"}")
    done
}

# The names in the first list of --help, in `names`; and the kind of value that each takes, in `takes`.
_hbload_read_help() {
    local line item='^  ([^ ]+) ([^ ]*)'
    while IFS= read -r line && [[ $line != *: ]]; do
        [[ $line == Usage:* ]] && read -r _ _ _ usage <<<"${line//[][]/}"
        [[ $line =~ $item ]] || continue
        names+=("${BASH_REMATCH[1]}")
        takes[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
    done < <("$program" "$@" --help 2>/dev/null)
}

_hbload() {
    local program=${1/#\~\//$HOME/} replaced=$2 usage='' kind='' word
    local -a words=() names=() operands=() choices=()
    local -A takes=()
    _hbload_join_words
    local current=${words[-1]}
    COMPREPLY=()

    if ((${#words[@]} == 2)) || [[ ${words[1]} == help ]]; then
        _hbload_read_help
        if [[ $current == -* ]]; then _hbload_offer --help --version; else _hbload_offer "${names[@]}"; fi
        return 0
    fi
    _hbload_read_help "${words[1]}"
    for word in "${words[@]:2:${#words[@]}-3}"; do
        if [[ $kind ]]; then kind=
        elif [[ $word == -* ]]; then kind=${takes[$word]-}
        else operands+=("$word")
        fi
    done
    if [[ ! $kind && $current == --*=* ]]; then
        kind=${takes[${current%%=*}]-}
        current=${current#*=}
    elif [[ ! $kind && $current != -* ]]; then
        [[ $usage == -* || $usage == *'|'* ]] && usage='FILE FILE'
        read -ra choices <<<"${usage%% -*}"
        kind=${choices[${#operands[@]}]-}
    fi

    case $kind in
    '') _hbload_offer "${names[@]}" --help ;;
    *'|'*)
        IFS='|' read -ra choices <<<"$kind"
        _hbload_offer "${choices[@]}"
        ;;
    TABLE)
        mapfile -t choices < <("$program" inspect "${operands[0]/#\~\//$HOME/}" 2>/dev/null |
            sed -n 's/^table //p')
        _hbload_offer "${choices[@]}"
        ;;
    DIR) compopt -o dirnames ;;
    FILE | MAPPING | SOURCE | PROGRAM) compopt -o default ;;
    esac
    return 0
}

complete -F _hbload hbload
