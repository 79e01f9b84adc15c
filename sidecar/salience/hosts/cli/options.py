"""From flags and the environment to a process's options."""

import os
import re
from argparse import Namespace
from pathlib import Path

import platformdirs

from salience.files import absolute
from salience.hosts.cli.arguments import WrongUsage
from salience.settings import DEFAULT_MODEL, HUB_URL, Options, Settings, read_settings


def given(args: Namespace, flag: str) -> str | None:
    """The flag, or else its environment variable."""
    return getattr(args, flag, None) or os.environ.get(f"SALIENCE_{flag.upper()}") or None


def options_of(args: Namespace) -> Options:
    config, usual_config = given(args, "config"), platformdirs.user_config_path("salience") / "config.toml"
    settings = read_settings(absolute(config or usual_config)) if config or usual_config.is_file() else Settings()
    if hub := getattr(args, "hub", None):
        if not re.match(HUB_URL, hub):
            raise WrongUsage("--hub takes the URL that `salience web --share` printed")
        settings.hub = hub
    model = given(args, "model") or DEFAULT_MODEL
    return Options(
        db=absolute(given(args, "db") or platformdirs.user_data_path("salience") / "store.db"),
        native_dim=getattr(args, "native_dim", 768),
        checkpoint=path_or_none(getattr(args, "checkpoint", None)),
        record=path_or_none(getattr(args, "record", None)),
        model=str(absolute(model)) if model.startswith((".", "~")) or Path(model).is_dir() else model,
        settings=settings,
    )


def path_or_none(path: str | None) -> Path | None:
    return absolute(path) if path else None
