#compdef hbload
# Commands, flags and their values come from the program's own --help.

local program=${words[1]/#\~\//$HOME/} line kind usage
local -a specs match mbegin mend

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
    for line in ${(f)"$($program --help 2>/dev/null)"}; do
        [[ $line == *: ]] && break # what follows a heading is not for people to run
        [[ $line == (#b)'  '([a-z]##)' '##([^ ]*) ]] && specs+=("$match[1]:$match[2]")
    done
    [[ $PREFIX == -* ]] && specs=('--help:List the commands' '--version:Print the version')
    _describe command specs
    return
fi

_hbload_tables() {
    local -a listing=(${(f)"$($program inspect ${${(Q)line[1]}/#\~\//$HOME/} 2>/dev/null)"})
    compadd "$@" -- ${${(M)listing:#table *}#table }
}

# Sets REPLY to the message and action that complete a value of this kind.
_hbload_value() {
    case $1 in
    *'|'*) REPLY="(${1//|/ })" ;;
    TABLE) REPLY=_hbload_tables ;;
    DIR) REPLY='_files -/' ;;
    FILE | MAPPING | SOURCE | PROGRAM) REPLY=_files ;;
    *) REPLY=' ' ;;
    esac
    REPLY=":${1//:/\\:}:$REPLY"
}

local REPLY
for line in ${(f)"$($program $words[2] --help 2>/dev/null)"}; do
    if [[ $line == Usage:* ]]; then
        usage=${${line#Usage: hbload * }//[][]}
        [[ $usage == -* || $usage == *'|'* ]] && usage='FILE FILE'
        for kind in ${=usage%% -*}; do
            _hbload_value $kind
            specs+=($REPLY)
        done
    elif [[ $line == (#b)'  '(--[^ ]##)' '([^ ]#)' '##([^ ]*) ]]; then
        REPLY=
        [[ -n $match[2] ]] && _hbload_value $match[2]
        specs+=("*$match[1]${REPLY:+=}[${match[3]//\]/\\]}]$REPLY")
    fi
done

shift words
(( CURRENT-- ))
unset line
local -a line
_arguments -S '--help[show the flags and an example]' $specs
