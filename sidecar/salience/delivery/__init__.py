"""The one path from a moment to a block: finders, ranking, gate, cooldown, budget, block, log.

A `Moment` comes in, finders give `Candidates`, the gate gives a `Verdict` on each item, and a `Delivery` goes out.
"""
