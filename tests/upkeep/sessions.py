"""Transcripts for tests, as Claude Code and Codex write them."""

import json


def claude_session(folder, *steps, day="2026-03-01"):
    """A step is what a person typed, or a command with its output and whether it failed."""

    def record(role, content):
        about = {"sessionId": "s", "cwd": str(folder), "timestamp": f"{day}T09:00:00Z"}
        return {"type": role, **about, "message": {"content": content}}

    def records(id, step):
        if isinstance(step, str):
            return [record("user", step)]
        command, output, failed = step
        output = f"Exit code 1\n{output}" if failed else output
        return [
            record("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
            record("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]),
        ]

    return _lines(each for number, step in enumerate(steps) for each in records(f"call{number}", step))


def codex_session(folder, *steps):
    def records(id, step):
        if isinstance(step, str):
            return [{"type": "event_msg", "payload": {"type": "user_message", "message": step}}]
        command, output, failed = step
        call = {"type": "function_call", "name": "shell_command", "arguments": json.dumps({"command": command})}
        result = {"type": "function_call_output", "output": f"Exit code: {int(failed)}\nOutput:\n{output}"}
        return [{"type": "response_item", "payload": payload | {"call_id": id}} for payload in (call, result)]

    opening = {"type": "session_meta", "payload": {"id": "s", "cwd": str(folder)}}
    return _lines([opening, *(each for number, step in enumerate(steps) for each in records(f"call{number}", step))])


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
