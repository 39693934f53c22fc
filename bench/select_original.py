#!/usr/bin/env python3
"""Runs select_subset.py, from the folder `shared` beside the checkout, with this script's
arguments. A stand-in for torch spares it the seconds of that import."""

import runpy
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

ORIGINALS = Path(__file__).resolve().parents[2] / "shared" / "originals"


class Absent:
    pass


def main() -> None:
    # datasets must find no torch, so it comes first.
    import datasets

    datasets.disable_progress_bars()
    torch = ModuleType("torch")
    # Its fingerprints look for these classes.
    vars(torch).update(Tensor=Absent, Generator=Absent, nn=SimpleNamespace(Module=Absent))
    sys.modules["torch"] = torch
    runpy.run_path(str(ORIGINALS / "select_subset.py"), run_name="__main__")


if __name__ == "__main__":
    main()
