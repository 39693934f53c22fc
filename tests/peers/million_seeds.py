#!/usr/bin/env python3
"""The explorer finds no violation in a million seeds of the lease, nor in a million of the
collectives, which between them reach every algorithm."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TUTTI = ROOT / "build" / "tutti"
SEEDS = 1_000_000


def explore(*names: str) -> set[str]:
    """Returns the algorithms and protocols that ran."""
    paths = [ROOT / "scenarios" / "explore" / name for name in names]
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--seeds", str(SEEDS), "--json", "--output", folder]
        done = subprocess.run(
            [TUTTI, "explore", *paths, *flags], stdout=subprocess.PIPE, text=True, check=False
        )
    report = json.loads(done.stdout)
    if done.returncode != 0 or report["failures"] != 0 or report["with_data"] != SEEDS:
        sys.exit(done.stdout)
    for kind, tally in report["faults"].items():
        if tally["struck"] == 0:
            sys.exit(f"no fault of the kind {kind} struck")
    print(f"{', '.join(names)}: {report['seeds']} seeds in {report['seconds']:.0f} s, none failed")
    return set(report["subjects"])


def main() -> None:
    ran = explore("collectives.xml", "reductions.xml") | explore("lease.xml")
    listed = (ROOT / "ref" / "collectives" / "algorithms" / "list.inc").read_text()
    wanted = {"lease", *re.findall(r"^ALGORITHM\((\w+)\)", listed, re.MULTILINE)}
    spelt_alike = {re.sub("[ -]", "_", subject) for subject in ran}
    if spelt_alike != wanted:
        sys.exit(f"not both listed and run: {sorted(spelt_alike ^ wanted)}")


if __name__ == "__main__":
    main()
