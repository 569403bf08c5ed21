"""One module for each section of docs/benchmarks.md, listed in `benchmarks.page.CONTENTS`.

A section has a docstring (its title, then its method) and `measure(effort)`, which returns its
figures as Markdown. `effort` scales the number of repeats, and is 1 for the docs. It checks what
must hold with `tools.require`, and raises `tools.MissingInput` if it lacks something from outside.
"""
