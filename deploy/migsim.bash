# Bash completion for migsim. It asks the program for its commands, options, policies and models.

_migsim() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} choices

    # Bash makes three words of --option=value.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $previous == --policy ]]; then
        choices=$("$program" policies | sed -n 's/^\([-a-z]*\)  .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[-a-z]*\).*/\2/p')
    elif [[ $command == gpus ]]; then
        choices=$("$program" gpus | sed -n 's/^\([^ :]*\): .*/\1/p')
    fi
    read -d '' -ra COMPREPLY <<<"$(compgen -W "${choices-}" -- "$word")" || true
}

# Where nothing else fits, bash offers file names.
complete -o default -F _migsim migsim
