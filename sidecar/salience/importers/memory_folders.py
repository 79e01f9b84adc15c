"""Notes from an agent's own memory folder: one a file."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from salience.agents import AGENTS, DEFAULT_HOST
from salience.agents.agent import Agent
from salience.files import read_text
from salience.importers.incoming import Incoming, Input
from salience.projects import project_of
from salience.text.front_matter import split_front_matter
from salience_protocol.errors import BadParams
from salience_protocol.memories import AgentMemory

KIND = "an agent's memory folder"
_INDEX_FILE = "MEMORY.md"  # It only lists the others.


def claims(given: Input) -> bool:
    return given.path.is_dir() or any(agent.is_memory_file(given.path) for agent in AGENTS.values())


def _project(agent: Agent, folder: Path, warnings: list[str]) -> str | None:
    if worked_in := agent.folder_remembered_in(folder):
        return project_of(worked_in)
    warnings.append(f"{folder} names no folder on this machine, so its memories got no project")
    return None


def read(given: Input) -> Iterator[Incoming]:
    warnings = given.warnings
    files = sorted(given.path.glob("*.md")) if given.path.is_dir() else [given.path]
    if not files:
        raise BadParams(f"path: {given.path} holds no .md files; name a file, or a Claude Code memory folder")
    agent = next((agent for agent in AGENTS.values() if agent.is_memory_file(files[0])), AGENTS[DEFAULT_HOST])
    project = _project(agent, files[0].parent, warnings) if given.project is None else given.project
    for path in files:
        if path.name == _INDEX_FILE:
            continue
        front_matter, body = split_front_matter(read_text(path))
        description = _description(front_matter, path, warnings)
        text = "\n".join(filter(None, [description * (description not in body), body.strip()]))
        if text:
            # The id follows from the path, so that an edited file replaces its memory.
            memory_id = f"claude-{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
            yield Incoming(AgentMemory(text, memory_id, project, tags=[agent.name]), str(path))


def _description(front_matter: str, path: Path, warnings: list[str]) -> str:
    import yaml

    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except yaml.YAMLError:
        warnings.append(f"{path}: its front matter is not YAML, and was left out")
        return ""
    description = fields.get("description") if isinstance(fields, dict) else None
    return description.strip() if isinstance(description, str) else ""
