"""`demo` and `eval`."""

from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec
import orjson

from salience.cli.grammar import command
from salience.cli.output import print_json, progress, say
from salience.cli.process import Process
from salience.files import absolute, read_text
from salience_protocol.errors import BadParams
from salience_protocol.values import to_wire

if TYPE_CHECKING:
    from salience.evaluation.figures import Figures


class _Session(msgspec.Struct):
    name: str
    prompts: list[str]


@command("demo")
def demo(process: Process) -> None:
    """Show the main job on sample data, in a scratch store."""
    from salience.evaluation.demo import Demo
    from salience.evaluation.runs import scratch_sidecar

    story: list[str] = []
    with scratch_sidecar(process.options()) as sidecar:
        Demo(sidecar, story.append if process.json else say).play()
    farewell = "\nThe scratch store is gone again. Next: `salience setup claude-code --write`, or `salience --help`."
    process.show({"story": story}, lambda: say(farewell))


@command("eval", "--git . --plot curves.png")
@click.argument("paths", nargs=-1, metavar="[STREAM]...")
@click.option("--git", metavar="FOLDER", help="Ask for the files of each commit by its subject.")
@click.option("--sessions", "sessions_path", metavar="FILE", help='For the cooldown: [{"name": …, "prompts": […]}].')
@click.option("--plot", metavar="FILE", help="Draw the learning curve and the gate's curves.")
@click.option("--dump-scores", metavar="FILE", help="Write each ask's ranking as JSON Lines.")
def evaluate(
    process: Process,
    paths: tuple[str, ...],
    git: str | None,
    sessions_path: str | None,
    plot: str | None,
    dump_scores: str | None,
) -> None:
    """Measure quality on labelled streams or a git history."""
    from salience.evaluation.figures import summarise
    from salience.evaluation.git_history import read_history
    from salience.evaluation.runs import play
    from salience.evaluation.streams import read_stream

    if not (paths or git):
        raise click.UsageError("name a stream, or give --git FOLDER")
    options = process.options()
    streams = [read_stream(absolute(path)) for path in paths]
    streams += [read_history(absolute(git))] if git else []
    sessions = _read_sessions(absolute(sessions_path)) if sessions_path else None
    with ExitStack() as stack:
        # Whatever can be refused is refused before the long part.
        if plot:
            from salience.evaluation import plots

            plots.check_format(absolute(plot))
            absolute(plot).touch()
        dump = stack.enter_context(absolute(dump_scores).open("wb")) if dump_scores else None
        report, done = stack.enter_context(progress("asks", also_in_pipes=True)), count(1)
        total = 2 * sum(len(stream.asks) for stream in streams)
        runs = [play(options, stream, sessions, lambda: report(next(done), total)) for stream in streams]
        if dump:
            rows = (msgspec.to_builtins(t, enc_hook=to_wire) | {"stream": run.name} for run in runs for t in run.trials)
            dump.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    figures = summarise(runs, options.settings.gate.threshold)
    if process.json:
        print_json(msgspec.to_builtins(figures))
    else:
        _tabulate(figures)
    if plot:
        plots.draw(runs, figures.threshold, absolute(plot))


def _read_sessions(path: Path) -> dict[str, list[str]]:
    try:
        return {session.name: session.prompts for session in msgspec.json.decode(read_text(path), type=list[_Session])}
    except msgspec.DecodeError as error:
        raise BadParams(f"--sessions: {path.name}: {error}") from None


def _tabulate(figures: "Figures") -> None:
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
