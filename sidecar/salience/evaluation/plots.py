"""The learning curve, the gate's ROC, and its precision and recall by threshold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from salience.evaluation.figures import gate_at, ndcg_of
from salience.evaluation.runs import Run, Trial
from salience_protocol.errors import BadParams

_CURVES = {"salience_with_feedback": "with feedback", "salience": "without", "bm25": "BM25", "cosine": "cosine"}


def check_format(path: Path) -> None:
    if path.suffix.lower().lstrip(".") not in FigureCanvasBase.get_supported_filetypes():
        raise BadParams(f"--plot: cannot draw {path.name}; end its name in .png, .svg or .pdf")


def draw(runs: Sequence[Run], threshold: float, path: Path) -> None:
    figure = Figure(figsize=(15, 4.6), layout="constrained")
    learning, roc, by_threshold = figure.subplots(1, 3)
    _learning_curve(learning, runs)
    _gate_curves(roc, by_threshold, [trial for run in runs for trial in run.trials], threshold)
    for axes in learning, roc, by_threshold:
        axes.set_ylim(-0.02, 1.02)
        axes.grid(alpha=0.25)
        if axes.get_lines():
            axes.legend(frameon=False)
    figure.suptitle(", ".join(run.name for run in runs), parse_math=False)
    figure.savefig(path, dpi=110)


def _learning_curve(axes: Axes, runs: Sequence[Run]) -> None:
    answerable = [[trial for trial in run.trials if trial.ask.useful] for run in runs]
    longest = max(map(len, answerable))
    window = max(5, longest // 6)
    for name, label in _CURVES.items() if longest else ():
        by_ask = [
            np.mean([ndcg_of(trials[n], name) for trials in answerable if n < len(trials)]) for n in range(longest)
        ]
        axes.plot([np.mean(by_ask[max(0, n - window) : n + 1]) for n in range(longest)], label=label)
    axes.set(title="Learning curve", xlabel="asks so far", ylabel=f"NDCG@10, mean of the last {window}")


def _gate_curves(roc: Axes, by_threshold: Axes, trials: Sequence[Trial], shipped: float) -> None:
    sweep, marked = [gate_at(trials, step / 100) for step in range(101)], gate_at(trials, shipped)
    precision, answered, false_alarms = np.array([(g.precision, g.answered, g.false_alarms) for g in sweep], float).T
    if marked.false_alarms is None or marked.answered is None:
        roc.text(0.5, 0.5, "needs asks both with and without an answer", ha="center")
    else:
        roc.plot(false_alarms, answered, label="the gate")
        roc.plot(marked.false_alarms, marked.answered, "ko", label=f"threshold {shipped}")
    roc.set(title="ROC", xlabel="false alarms", ylabel="answered", xlim=(-0.02, 1.02))
    thresholds = [figures.threshold for figures in sweep]
    by_threshold.plot(thresholds, precision, label="precision")
    by_threshold.plot(thresholds, answered, label="recall (asks answered)")
    by_threshold.axvline(shipped, color="k", linestyle=":", label=f"threshold {shipped}")
    by_threshold.set(title="The gate, by threshold", xlabel="threshold")
