"""Fit the gate's weights on labelled streams, and give its figures by the size of the store.

Each stream is also cut into small stores, where most of its asks have no answer.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from salience.delivery import gate
from salience.evaluation.figures import gate_at
from salience.evaluation.runs import Trial, scratch_sidecar
from salience.evaluation.streams import Remember, read_stream
from salience.settings import GateSettings, Options, Settings

SMALL_STORES = {40: 0.25, 10: 0.08}  # Each size, and the weight of one of its asks in the fit.


def cases(stream, size):
    """For each store and ask: the ask's number, the trial, and its best candidates' features and labels."""
    notes = [event for event in stream.events if isinstance(event, Remember)]
    random.Random(0).shuffle(notes)
    seen = []
    evidence = gate.evidence
    gate.evidence = lambda scene: (
        seen.append((gate.features(scene, scene.matches[0]), evidence(scene), scene)) or seen[-1][1]
    )
    options = Options(db=Path(), settings=Settings(gate=GateSettings(threshold=0)))
    with scratch_sidecar(options) as sidecar:
        for start in range(0, max(1, len(notes) - size + 1), size):
            agent, stored = str(start), notes[start : start + size]
            sidecar.call("remember", agent_id=agent, memories=[note.as_memory() for note in stored])
            for number, ask in enumerate(stream.asks):
                shown = sidecar.call("recall", agent_id=agent, query=ask.text, explain=True)["memories"]
                features, odds, scene = seen.pop()
                best = np.argsort(-odds)[: gate.RIVALS]
                labels = [stored[place].id in ask.useful for place in scene.places[best]]
                ask = replace(ask, useful=[note.id for note in stored if note.id in ask.useful])
                trial = Trial(ask, offered=[m["id"] for m in shown], confidence=max(m["confidence"] for m in shown))
                yield number, trial, features[best], labels
    gate.evidence = evidence


def fit(features, labels, importance):
    """A softmax over the best candidates and "say nothing", by Newton's method."""
    features = np.concatenate([features, np.zeros_like(features[:, :1])], axis=1)
    targets = np.column_stack([labels, ~labels.any(axis=1)])
    targets, weights = targets / targets.sum(axis=1, keepdims=True), np.zeros(features.shape[2])
    for _ in range(12):
        shares = np.exp(features @ weights)
        shares /= shares.sum(axis=1, keepdims=True)
        centred = features - np.einsum("nk,nkf->nf", shares, features)[:, None]
        gradient = np.einsum("n,nk,nkf->f", importance, shares - targets, features) + 0.02 * weights
        curvature = np.einsum("n,nk,nkf,nkg->fg", importance, shares, centred, centred) + 0.02 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, gradient)
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="+", type=Path)
    threshold, rows = GateSettings().threshold, []
    for stream in map(read_stream, parser.parse_args().streams):
        whole = sum(isinstance(event, Remember) for event in stream.events)
        for size, importance in ({whole: 1.0} | {n: w for n, w in SMALL_STORES.items() if n < whole}).items():
            found = list(cases(stream, size))
            print(f"{stream.name}, stores of {size}: {gate_at([case[1] for case in found], threshold)}")
            rows += [(features, labels, importance) for _, _, features, labels in found]
    weights = fit(*map(np.array, zip(*rows, strict=True)))
    print("Fitted:", dict(zip(gate.WEIGHTS, weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
