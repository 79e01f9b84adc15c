"""A folder's project: the path of its git repository, which all its worktrees share."""

from pathlib import Path


def project_of(folder: Path) -> str:
    """The empty string outside a repository. Read from git's files: a subprocess would cost a hook's budget."""
    folder = folder.resolve()
    for top in folder, *folder.parents:
        marker = top / ".git"
        if marker.is_file():
            # A worktree names its private folder, and that names the repository's. A submodule's names none.
            private = top / marker.read_text("utf-8").removeprefix("gitdir:").strip()
            if (private / "commondir").is_file():
                common = (private / (private / "commondir").read_text("utf-8").strip()).resolve()
                return str(common.parent if common.name == ".git" else common)
        if marker.exists():
            return str(top)
    return ""
