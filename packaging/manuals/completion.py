"""Completion for bash and zsh."""

from __future__ import annotations

import re
import shlex

from command_help import Command, Option

# The loop finds the command, and for `run`, the word at which the measured program begins.
_BASH = """\
# Written from joulekit's own help.
_joulekit_describe() {
    case $1 in
@COMMANDS@
    esac
}

_joulekit_value() {
    case $1 in
@VALUES@
    *) return 1 ;;
    esac
}

_joulekit() {
    local cur prev words cword split command=joulekit i value options commands keywords runs
    _init_completion -s -n : || return
    _joulekit_describe "$command"
    for ((i = 1; i < cword; i++)); do
        if [[ " $commands " == *" ${words[i]} "* ]]; then
            command+=" ${words[i]}"
            _joulekit_describe "$command"
        elif _joulekit_value "$command ${words[i]}"; then
            ((i++))
        elif [[ $runs && (${words[i]} == -- || ${words[i]} != -*) ]]; then
            [[ ${words[i]} == -- ]] && ((i++))
            _joulekit_program "$i"
            return
        elif [[ ${words[i]} != -* ]]; then
            keywords=
        fi
    done
    if _joulekit_value "$command $prev"; then
        if [[ $value == / ]]; then
            _filedir
        else
            mapfile -t COMPREPLY < <(compgen -W "$value" -- "$cur")
            __ltrim_colon_completions "$cur"
        fi
    elif [[ $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$cur")
    elif [[ $runs ]]; then
        _joulekit_program "$cword"
    elif [[ $commands$keywords ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands $keywords" -- "$cur")
    else
        _filedir
    fi
}

# Completes the program that begins at that word. Bash itself splits words at = and : as well.
_joulekit_program() {
    local before pieces=0
    printf -v before %s "${words[@]:0:$1}"
    while [[ $before ]] && ((pieces < COMP_CWORD)); do
        before=${before#"${COMP_WORDS[pieces++]}"}
    done
    _command_offset "$pieces"
}

complete -F _joulekit joulekit
"""


def _keywords(command: Command) -> list[str]:
    return [] if command.commands else command.keywords


def bash(root: Command) -> str:
    commands, values = [], []
    for command in root.family():
        facts = {
            "options": " ".join(option.long for option in command.options),
            "commands": " ".join(inner.words[-1] for inner in command.commands),
            "keywords": " ".join(_keywords(command)),
            "runs": "yes" if command.runs_program else "",
        }
        settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in facts.items())
        commands.append(f"    '{command.name}') {settings} ;;")
        for option in command.options:
            patterns = " | ".join(f"'{command.name} {each}'" for each in option.spellings)
            value = " ".join(option.choices) or ("" if option.takes_number else "/")
            if option.argument:
                values.append(f"    {patterns}) value={shlex.quote(value)} ;;")
    return _BASH.replace("@COMMANDS@", "\n".join(commands)).replace("@VALUES@", "\n".join(values))


def _escaped(text: str) -> str:
    return re.sub(r"([\\\[\]:$`])", r"\\\1", text)


def _zsh_option(option: Option, spelling: str) -> str:
    repeats = "*" if "repeatable" in option.text else ""
    if not option.argument:
        return f"{repeats}{spelling}[{_escaped(option.text)}]"
    action = " " if option.takes_number else "_files"
    if option.choices:
        action = f"({_escaped(' '.join(option.choices))})"
    joiner = "=" if spelling == option.long else "+"
    return (
        f"{repeats}{spelling}{joiner}[{_escaped(option.text)}]:{_escaped(option.argument)}:{action}"
    )


def _zsh_name(command: Command) -> str:
    return "_" + "_".join(command.words)


def _zsh_function(command: Command) -> str:
    specs = [_zsh_option(option, each) for option in command.options for each in option.spellings]
    flags, rest = "-s -S", ""
    if command.commands:
        specs += ["1:command:->command", "*::argument:->argument"]
        listed = (shlex.quote(f"{each.words[-1]}:{each.summary}") for each in command.commands)
        name = _zsh_name(command)
        rest = (
            f"    local -a listed=({' '.join(listed)})\n"
            "    case $state in\n"
            "    command) _describe command listed ;;\n"
            f"    argument) (( $+functions[{name}_$line[1]] )) && {name}_$line[1] ;;\n"
            "    esac\n"
        )
    elif command.runs_program:
        specs += ["(-)1:program:_command_names -e", "*::argument:_normal"]
    else:
        specs += [f"1:argument:({' '.join(command.keywords)})"] if command.keywords else []
        specs += ["*:file:_files"]
    arguments = "".join(f" \\\n        {shlex.quote(spec)}" for spec in specs)
    return (
        f"{_zsh_name(command)}() {{\n    local context state state_descr line\n"
        f"    local -A opt_args\n    _arguments {flags}{arguments} && return\n{rest}}}\n"
    )


def zsh(root: Command) -> str:
    functions = "\n".join(map(_zsh_function, root.family()))
    return (
        f'#compdef joulekit\n# Written from joulekit\'s own help.\n\n{functions}\n_joulekit "$@"\n'
    )
