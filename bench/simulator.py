#!/usr/bin/env python3
"""Runs tutti's simulator and SimGrid on the same work, and compares time, memory and results."""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import common
from common import Command, Measurement, Row

RANKS = 1024
BYTES = 64 << 20
ERROR_MAX = 0.001
OPS = {"ring": "all_reduce", "pairwise": "all_to_all", "halving-doubling": "all_reduce"}

Flow = tuple[int, int, int, float]


def build_simgrid() -> Path:
    packages = ["g++", "libsimgrid-dev", "libboost-dev", "time"]
    return common.build_peer(
        "simgrid_peer.cpp", ["g++", "-O2", "-std=c++17"], ["-lsimgrid"], packages
    )


def write_fat_tree(path: Path, shape: str) -> Path:
    path.write_text(common.run(["sh", common.PEERS / "fat_tree.sh", *shape.split()]))
    return path


def random_flows(draw: random.Random, hosts: int, count: int, per_us: float) -> Iterable[Flow]:
    for index in range(count):
        source, destination = draw.sample(range(hosts), 2)
        yield source, destination, draw.randint(100_000, 8_000_000), index / per_us


def write_flows(path: Path, flows: Iterable[Flow]) -> Path:
    rows = (f"{src},{dst},{size},{start_us:.6f}\n" for src, dst, size, start_us in flows)
    path.write_text("src,dst,bytes,start_us\n" + "".join(rows))
    return path


def traffic_command(platform: Path, flows: Path) -> Command:
    return [common.TUTTI, "traffic", flows, "--topology", platform, "--json"]


def collective_command(platform: Path, algorithm: str, ranks: int, size: int) -> Command:
    options = f"--algorithm {algorithm} --ranks {ranks} -b {size} -e {size} --json"
    return [common.TUTTI, "bench", OPS[algorithm], "--topology", platform, *options.split()]


def error_row(work: str, ours_us: list[float], theirs_us: list[float]) -> Row:
    """Shows the pair of times that differ most."""
    pairs = zip(ours_us, theirs_us, strict=True)
    error, ours, theirs = max((abs(a - b) / b, a, b) for a, b in pairs)
    result, target = f"{error:.5%} apart", f"{ERROR_MAX:.1%}"
    return Row(work, f"{ours:,.3f} us", f"{theirs:,.3f} us", result, target, error <= ERROR_MAX)


def traffic_error(work: str, our_output: str, their_output: str) -> Row:
    ours_us = [flow["finish_us"] for flow in json.loads(our_output)["flows"]]
    return error_row(work, ours_us, [float(line) for line in their_output.split()])


def collective_error(work: str, our_output: str, their_output: str) -> Row:
    ours_us = json.loads(our_output)["rows"][0]["time_us"]
    return error_row(work, [ours_us], [float(their_output) * 1e6])


def race(work: str, ours: Command, theirs: Command) -> tuple[Measurement, Measurement]:
    """tutti's runs are short enough for noise to matter, so it gets the median of five."""
    common.progress(f"running {work}")
    runs = [common.measure(ours) for _ in range(5)]
    wall_s = statistics.median(run.wall_s for run in runs)
    peak_mb = max(run.peak_mb for run in runs)
    return Measurement(runs[0].output, wall_s, peak_mb, runs[0].cpu_s), common.measure(theirs)


def collective_rows(simgrid: Path, folder: Path, algorithm: str) -> list[Row]:
    platform = write_fat_tree(folder / "tree.xml", "32 32 16")
    ours, theirs = race(
        algorithm,
        collective_command(platform, algorithm, RANKS, BYTES),
        [simgrid, platform, algorithm, str(RANKS), str(BYTES)],
    )
    # Halving-doubling is over too soon for its cost to say anything.
    faster, smaller = (None, None) if algorithm == "halving-doubling" else (50, 4)
    return [
        common.ratio_row(f"{algorithm}: time", "s", ours.wall_s, theirs.wall_s, faster),
        common.ratio_row(f"{algorithm}: memory", "MB", ours.peak_mb, theirs.peak_mb, smaller),
        collective_error(f"{algorithm}: simulated time", ours.output, theirs.output),
    ]


def traffic_rows(simgrid: Path, folder: Path) -> list[Row]:
    platform = write_fat_tree(folder / "tree.xml", "32 32 16 0us")
    flows = write_flows(folder / "flows.csv", random_flows(random.Random(1), RANKS, 20_000, 5))
    work = "20,000 flows"
    ours, theirs = race(
        work, traffic_command(platform, flows), [simgrid, platform, "traffic", flows]
    )
    return [
        common.ratio_row(f"{work}: time", "s", ours.wall_s, theirs.wall_s, 20),
        common.ratio_row(f"{work}: memory", "MB", ours.peak_mb, theirs.peak_mb, None),
        traffic_error(f"{work}: worst finish", ours.output, theirs.output),
    ]


def main() -> int:
    works = [*OPS, "traffic"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=works, action="append", help="run just this work")
    chosen = parser.parse_args().only or works
    simgrid = build_simgrid()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for work in chosen:
            if work == "traffic":
                rows += traffic_rows(simgrid, Path(folder))
            else:
                rows += collective_rows(simgrid, Path(folder), work)
    return common.print_table("SimGrid", rows)


if __name__ == "__main__":
    sys.exit(main())
