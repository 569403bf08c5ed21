"""One module for each section of docs/benchmarks.md.

A section has a docstring (its title, then its method), `ORDER`, and `measure(effort)`, which
returns Markdown. `effort` scales the number of repeats, and is 1 for the docs.
"""
