"""What a line of shell sets out to do, less what only shows or swallows its result."""

from msgspec import Struct

from salience.text.shell import Call, calls_in

_PAGERS = frozenset({"cat", "cut", "grep", "head", "less", "more", "rg", "sort", "tail", "tee", "uniq", "wc"})
_AFTERWORDS = frozenset({"echo", "true", ":", "exit"})


class CommandLine(Struct, frozen=True):
    calls: tuple[Call, ...]
    hides_exit_code: bool
    writes_a_file: bool


def parse(command: str) -> CommandLine:
    aims: list[Call] = []
    hides_exit_code = False
    for call in calls_in(command):
        is_pager = call.operator in ("|", "|&") and call.program in _PAGERS
        is_afterword = bool(aims) and call.program in _AFTERWORDS
        hides_exit_code = is_pager or call.operator == "||" or (is_afterword and call.operator != "&&")
        if not is_pager and not is_afterword:
            aims.append(call)
    runs_in_background = command.rstrip().endswith("&")
    writes_a_file = any(call.writes_a_file for call in calls_in(command))
    return CommandLine(tuple(aims), hides_exit_code or runs_in_background, writes_a_file)
