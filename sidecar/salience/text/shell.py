"""The commands that a line of shell runs, as words. What is quoted, or in a here-document, runs nothing."""

import functools
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

Words = tuple[str, ...]

# Programs that run the rest of their words.
_WRAPPERS = frozenset(
    {"command", "doas", "env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "watch", "xargs"}
)
_FOR_THE_WRAPPER = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)  # A flag, a variable or a duration.


@functools.lru_cache(256)
def commands_in(line: str) -> list[Words]:
    """Each starts with its program, less any folder. A line that a shell would refuse gives what can be made out."""
    found = []
    waiting = [_parser().parse(line.encode()).root_node]
    while waiting:
        node = waiting.pop()
        if node.type == "command" and (name := node.child_by_field_name("name")):
            found.append(_as_command([_unquoted(word) for word in (name, *_arguments(node))]))
        waiting += reversed(node.named_children)
    return found


def runs(line: str, entry: str) -> bool:
    """Whether a command in the line starts with the entry's first word, and has its other words in order."""
    (program, *wanted), *_ = commands_in(entry)
    return program in line and any(
        words[0] == program and _has_in_order(words[1:], wanted)
        for command in commands_in(line)
        for words in _with_wrapped(command)
    )


@functools.cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _arguments(command: "Node") -> Iterator["Node"]:
    yield from command.children_by_field_name("argument")
    # The grammar takes the words after a redirection's target for more targets.
    statement = command.parent
    if statement and statement.type == "redirected_statement":
        for redirection in statement.children_by_field_name("redirect"):
            yield from redirection.children_by_field_name("destination")[1:]


def _unquoted(word: "Node") -> str:
    written = (word.text or b"").decode(errors="replace")
    try:
        return " ".join(shlex.split(written)) if re.search(r"""['"\\]""", written) else written
    except ValueError:  # A quote that is never closed.
        return written


def _as_command(words: Sequence[str]) -> Words:
    return words[0].rpartition("/")[2], *words[1:]


def _with_wrapped(command: Words) -> Iterator[Words]:
    """The command, and those that it may run in turn, as `sudo -u bob make` does."""
    yield command
    may_follow = command[0] in _WRAPPERS
    for at in range(1, len(command)):
        if may_follow and not _FOR_THE_WRAPPER.fullmatch(command[at]):
            yield (wrapped := _as_command(command[at:]))
            may_be_a_flags_value = command[at - 1].startswith("-")
            may_follow = may_be_a_flags_value or wrapped[0] in _WRAPPERS


def _has_in_order(words: Words, wanted: Sequence[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in wanted)
