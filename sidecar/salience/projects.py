"""A folder's project: the path of its git repository, which all its worktrees share."""

from pathlib import Path


def root_of(folder: Path) -> Path | None:
    """The top of the checkout that a folder lies in."""
    folder = folder.resolve()
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def project_of(folder: Path) -> str:
    """The empty string outside a repository. Read from git's files: a subprocess would cost a hook's budget."""
    if (top := root_of(folder)) is None:
        return ""
    if (marker := top / ".git").is_file():
        # A worktree names its private folder, and that names the repository's. A submodule's names none.
        private = top / marker.read_text("utf-8").removeprefix("gitdir:").strip()
        if (private / "commondir").is_file():
            common = (private / (private / "commondir").read_text("utf-8").strip()).resolve()
            return str(common.parent if common.name == ".git" else common)
    return str(top)
