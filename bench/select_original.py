#!/usr/bin/env python3
"""Runs select_subset.py, from the folder `shared` beside the checkout, with this script's
arguments. A stand-in for torch spares it the seconds of that import, and loads .npy files."""

import runpy
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

ORIGINALS = Path(__file__).resolve().parents[2] / "shared" / "originals"


def main() -> None:
    # datasets must find no torch, so it comes first.
    import datasets
    import numpy

    datasets.disable_progress_bars()
    torch = ModuleType("torch")
    vars(torch)["load"] = lambda path: SimpleNamespace(numpy=lambda: numpy.load(path))
    sys.modules["torch"] = torch
    runpy.run_path(str(ORIGINALS / "select_subset.py"), run_name="__main__")


if __name__ == "__main__":
    main()
