"""`demo` and `eval`."""

from argparse import Namespace
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import msgspec
import orjson

from salience.evaluation.demo import Demo
from salience.evaluation.figures import Figures, summarise
from salience.evaluation.git_history import read_history
from salience.evaluation.runs import play, scratch_sidecar
from salience.evaluation.streams import read_stream
from salience.files import absolute, read_text
from salience.hosts.cli.arguments import WrongUsage
from salience.hosts.cli.options import options_of
from salience.hosts.cli.output import print_json, progress, say
from salience_protocol.errors import BadParams
from salience_protocol.values import to_wire


class _Session(msgspec.Struct):
    name: str
    prompts: list[str]


def run_demo(args: Namespace) -> None:
    story: list[str] = []
    with scratch_sidecar(options_of(args)) as sidecar:
        Demo(sidecar, story.append if "json" in args else say).play()
    if "json" in args:
        print_json({"story": story})
    else:
        say("\nThe scratch store is gone again. Next: `salience setup claude-code --write`, or `salience --help`.")


def run_eval(args: Namespace) -> None:
    if not (args.streams or args.git):
        raise WrongUsage("name a stream, or give --git FOLDER")
    options = options_of(args)
    streams = [read_stream(absolute(path)) for path in args.streams]
    streams += [read_history(absolute(args.git))] if args.git else []
    sessions = _read_sessions(absolute(args.sessions)) if args.sessions else None
    with ExitStack() as stack:
        # Whatever can be refused is refused before the long part.
        if args.plot:
            from salience.evaluation import plots

            plots.check_format(absolute(args.plot))
            absolute(args.plot).touch()
        dump = stack.enter_context(absolute(args.dump_scores).open("wb")) if args.dump_scores else None
        report, done = stack.enter_context(progress("asks", also_in_pipes=True)), count(1)
        total = 2 * sum(len(stream.asks) for stream in streams)
        runs = [play(options, stream, sessions, lambda: report(next(done), total)) for stream in streams]
        if dump:
            rows = (msgspec.to_builtins(t, enc_hook=to_wire) | {"stream": run.name} for run in runs for t in run.trials)
            dump.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    figures = summarise(runs, options.settings.gate.threshold)
    if "json" in args:
        print_json(msgspec.to_builtins(figures))
    else:
        _tabulate(figures)
    if args.plot:
        plots.draw(runs, figures.threshold, absolute(args.plot))


def _read_sessions(path: Path) -> dict[str, list[str]]:
    try:
        return {session.name: session.prompts for session in msgspec.json.decode(read_text(path), type=list[_Session])}
    except msgspec.DecodeError as error:
        raise BadParams(f"--sessions: {path.name}: {error}") from None


def _tabulate(figures: Figures) -> None:
    def row(label: str, *cells: float | str | None, note: str = "") -> None:
        shown = (cell if isinstance(cell, str) else "-" if cell is None else f"{cell:.3f}" for cell in cells)
        say(f"{label:34}{''.join(f'{cell:>14}' for cell in shown)}{note}")

    say(f"{', '.join(figures.streams)}: {figures.asks} asks, {figures.answerable} with an answer\n")
    row("Ranking", "NDCG@10", "recall@10")
    for name, ranking in figures.ranking.items():
        row(f"  {name.replace('_', ' ')}", ranking.ndcg, ranking.recall)
    say()
    row("Gate, by threshold", "precision", "answered", "false alarms")
    for gate in figures.gate:
        note = "  <- in use" * (gate.threshold == figures.threshold)
        row(f"  {gate.threshold:.2f}", gate.precision, gate.answered, gate.false_alarms, note=note)
    say("\nCooldown")
    row("  redundant injections without it", figures.cooldown.redundant_without)
    row("  redundant injections with it", figures.cooldown.redundant)
    row("  first-touch coverage", figures.cooldown.first_touch_coverage)
