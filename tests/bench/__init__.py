"""Benchmarks. Run one from `tests/` as `python -m bench.NAME --help`; docs/performance.md has the figures."""
