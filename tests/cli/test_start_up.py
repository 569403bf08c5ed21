"""A short command is mostly imports, so it makes none that only a search needs."""

import subprocess
import sys

CHECK = """
import gc, sys
from rsfeas.cli import main
try:
    main(["run", "no such model"])
finally:
    slow = {"scipy.stats", "scipy.optimize", "scipy.spatial", "streamlit"} & sys.modules.keys()
    print(sorted(slow), "rsfeas.cli.running" in sys.modules, gc.isenabled())
"""


def test_run_imports_nothing_slow_and_leaves_the_collector_on():
    done = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True)
    assert done.stdout.strip() == "[] True True"
