"""What a built joulekit says of its own commands and options."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field

_OPTION = re.compile(r" +(?:(-\S), )?(--[\w-]+)(?:\[?=(\S+(?: \S+)*))?(?: {2,}(.*))?")
_LISTED = re.compile(r"  ([a-z][\w-]*) {2,}(\S.*)| {2}([a-z][\w-]{9,}) (\S.*)")
_USAGE = re.compile(r"(?:Usage:|  or: ) (.*)")


@dataclass
class Option:
    group: str
    short: str | None
    long: str
    argument: str | None
    text: str
    choices: list[str] = field(default_factory=list)

    @property
    def spellings(self) -> list[str]:
        return [self.short, self.long] if self.short else [self.long]

    @property
    def takes_number(self) -> bool:
        return self.argument in ("N", "TIME", "POWER", "PERCENT", "PID", "UNIT", "UNIT=N")


@dataclass
class Command:
    words: list[str]  # from "joulekit" on
    summary: str
    usages: list[str] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)  # its first argument, where that is a choice
    commands: list[Command] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def runs_program(self) -> bool:
        return any("[--] COMMAND" in usage for usage in self.usages)

    def family(self) -> Iterator[Command]:
        yield self
        for command in self.commands:
            yield from command.family()


def ask(program: str, *arguments: str) -> str:
    # So wide a margin gives each option, and each paragraph, on one line.
    settings = {"ARGP_HELP_FMT": "rmargin=20000,opt-doc-col=100,no-dup-args-note", "LC_ALL": "C"}
    done = subprocess.run(
        [program, *arguments], env=settings, stdin=subprocess.DEVNULL, capture_output=True
    )
    return (done.stdout + done.stderr).decode()


def _choices(program: str, words: list[str], option: Option) -> list[str]:
    """An option that takes one of a few words lists them when it is given another."""
    refusal = ask(program, *words[1:], f"{option.long}=?", "--help").partition("\n")[0]
    listed = refusal.partition(" is one of: ")[2]
    if option.long == "--sensor":
        listed = re.sub(
            r" \(.*?\)|\[.*?\]|(?<=:)[A-Z]\S*[^,\s]", "", option.text.partition(": ")[2]
        )
    return [word for word in listed.split(", ") if re.fullmatch(r"[\w:.-]+", word)]


def describe(program: str, words: list[str], summary: str) -> Command:
    command, group, listed = Command(words, summary), "", {}
    for line in ask(program, *words[1:], "--help").splitlines():
        if usage := _USAGE.fullmatch(line):
            command.usages.append(usage[1])
        elif found := _OPTION.fullmatch(line.rstrip()):
            option = Option(group, found[1], found[2], found[3], found[4] or "")
            option.group = "" if option.long in ("--help", "--usage") else group
            option.choices = _choices(program, words, option) if option.argument else []
            command.options.append(option)
        elif found := _LISTED.fullmatch(line):
            listed[found[1] or found[3]] = found[2] or found[4]
        elif re.fullmatch(r" \S.*:", line):
            group = line.strip(" :")
        elif line.strip():
            command.paragraphs.append(line)
    for usage_line in command.usages:
        first = usage_line[len(command.name) :].replace("[OPTION...]", "").split()[:1]
        if first and re.fullmatch(r"[a-z][a-z|-]*", first[0]):
            command.keywords += first[0].split("|")
    for word in dict.fromkeys([*listed, *command.keywords]):
        inner = f"Usage: {command.name} {word} "
        if ask(program, *words[1:], word, "--help").startswith(inner):
            command.commands.append(describe(program, [*words, word], listed.get(word, "")))
        elif word in listed:
            command.paragraphs.append(f"{word}: {listed[word]}")
    if not command.usages:
        raise SystemExit(f"{command.name} --help gives no usage")
    command.summary = summary or command.paragraphs[0].partition(". ")[0].rstrip(".")
    return command
