#!/usr/bin/env python3
"""Prints how many seeds the explorer runs a second on one core, for an all-reduce of 1 KiB on
8 ranks with data and faults. It exits with 1 if a target is missed."""

import itertools
import json
import sys

import common

SEEDS = 20_000
TRIES = 3
TARGET = 10_000
TOPOLOGIES = ["", "--topology dgx-h100"]
ALGORITHMS = ["", "--algorithm ring"]
# By default most seeds have fewer ranks and bytes, and `auto` leaves the algorithm to the seed.
HELD = ["", "--fix ranks,size,algorithm"]


def seeds_a_second(flags: str) -> float:
    words = f"explore all_reduce --ranks 8 --bytes 1KiB --seeds {SEEDS} --jobs 1 --json {flags}"
    measured = common.measure([common.TUTTI, *words.split()])
    if json.loads(measured.output)["with_data"] != SEEDS:
        sys.exit(f"{words}: not every seed carried data")
    return SEEDS / measured.wall_s


def main() -> int:
    common.install(["time"])
    lines = [("Flags", "Seeds a second", "Target", "")]
    is_met = True
    for parts in itertools.product(HELD, TOPOLOGIES, ALGORITHMS):
        flags = " ".join(filter(None, parts))
        rate = max(seeds_a_second(flags) for _ in range(TRIES))
        is_met &= rate >= TARGET
        verdict = "met" if rate >= TARGET else "MISSED"
        lines.append(
            (f"`{flags}`" if flags else "none", common.figure(rate), f"{TARGET:,}", verdict)
        )
    common.print_markdown(lines)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
