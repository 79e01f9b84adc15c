"""A project is a repository, whichever of its clones, worktrees or places it is seen in."""
