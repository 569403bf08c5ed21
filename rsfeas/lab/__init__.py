"""Experiments on known truths, shared by the Learn page, the benchmarks and the docs."""
