"""Measurements, each beside its peer. docs/benchmarks.md says how to run them."""
