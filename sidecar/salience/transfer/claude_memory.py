"""Memories from Claude Code's own folders, `projects/PROJECT/memory/*.md`: one a file."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from salience.files import read_text
from salience.projects import project_of
from salience.text.front_matter import split_front_matter
from salience.transfer.incoming import Incoming
from salience_protocol.memories import AgentMemory

_INDEX_FILE = "MEMORY.md"  # It only lists the others.


def is_memory_file(path: Path) -> bool:
    return path.suffix == ".md" and path.parent.name == "memory" and path.parent.parent.parent.name == "projects"


def read_memory_files(files: list[Path], project: str | None, warnings: list[str]) -> Iterator[Incoming]:
    for path in files:
        if path.name == _INDEX_FILE:
            continue
        front_matter, body = split_front_matter(read_text(path))
        description = _description(front_matter, path, warnings)
        text = "\n".join(filter(None, [description * (description not in body), body.strip()]))
        if text:
            # The id follows from the path, so that an edited file replaces its memory.
            memory_id = f"claude-{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
            yield Incoming(AgentMemory(text, memory_id, project, tags=["claude-code"]), str(path))


def _description(front_matter: str, path: Path, warnings: list[str]) -> str:
    import yaml

    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except yaml.YAMLError:
        warnings.append(f"{path}: its front matter is not YAML, and was left out")
        return ""
    description = fields.get("description") if isinstance(fields, dict) else None
    return description.strip() if isinstance(description, str) else ""


def project_of_folder(memory_folder: Path) -> str | None:
    """Claude Code names a project by its path, with a dash for all but letters and digits. Walk that back."""

    def find(folder: Path, rest: str) -> Path | None:
        try:
            children = sorted(child for child in folder.iterdir() if child.is_dir()) if rest else []
        except OSError:  # A folder that we may not list is not the way.
            return None
        for child in children:
            name = "-" + re.sub(r"[^A-Za-z0-9]", "-", child.name)
            if f"{rest}-".startswith(f"{name}-") and (found := find(child, rest[len(name) :])):
                return found
        return None if rest else folder

    found = find(Path("/"), memory_folder.parent.name)
    return project_of(found) if found else None
