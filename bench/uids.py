#!/usr/bin/env python3
"""Draws 1,000,000 uids with hivemind's expert_uid.py, with `tutti uid sample` and with the C API,
and exits with 1 if tutti is not ten times as fast, or draws other uids.

The original is timed inside Python, without start-up or printing, and the C API inside its program.
The command is timed as a whole process that writes to /dev/null. The best run counts."""

import argparse
import random
import subprocess
import sys
import time
from types import ModuleType

import common
import uid_original

COUNT = 1_000_000
SEED = 1
TARGET = 10
PATTERNS = {
    "sparse": "ffn.[0:100000].[0:100000]",
    "10^18 in one range": "e.[0:1000000000000000000]",
    "four ranges": "ffn.[0:256].[0:256].[0:256].[0:256]",
    "dense": "ffn.[0:1024].[0:1024]",
    "long name": "decoder_block_feed_forward_" * 8 + ".[0:100000].[0:100000]",
    "default": None,
}
API_DRIVER = common.TUTTI.parent / "bench" / "uid_api"


def time_original(original: ModuleType, pattern: str | None) -> tuple[float, list[str]]:
    random.seed(SEED)
    start_s = time.perf_counter()
    uids = original.generate_uids_from_pattern(COUNT, pattern)
    return time.perf_counter() - start_s, uids


def time_command(command: common.Command) -> float:
    start_s = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start_s


def compare(original: ModuleType, title: str, repeats: int) -> list[common.Row]:
    common.progress(title)
    pattern = PATTERNS[title]
    operands = [] if pattern is None else [pattern]
    command: common.Command = [
        common.TUTTI,
        "uid",
        "sample",
        *operands,
        f"-n{COUNT}",
        f"--seed={SEED}",
    ]
    theirs_s, command_s, api_s = [], [], []
    for _ in range(repeats):
        seconds, uids = time_original(original, pattern)
        theirs_s.append(seconds)
        command_s.append(time_command(command))
        api_seconds, last = common.run([API_DRIVER, str(COUNT), str(SEED), *operands]).split()
        api_s.append(float(api_seconds))
    if common.run(command).splitlines() != uids or last != uids[-1]:
        sys.exit(f"{title}: tutti drew other uids than the original")
    return [
        common.ratio_row(f"{title}, {way}", "ms", 1e3 * min(ours_s), 1e3 * min(theirs_s), TARGET)
        for way, ours_s in [("command", command_s), ("C API", api_s)]
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 10))
    parser.add_argument("--only", action="append", choices=PATTERNS)
    arguments = parser.parse_args()
    if not uid_original.PATH.exists():
        sys.exit(f"{uid_original.PATH} is absent")
    common.run(["ninja", "-C", common.TUTTI.parent, "tutti", "bench/uid_api"])
    original = uid_original.load()
    titles = arguments.only or PATTERNS
    rows = [row for title in titles for row in compare(original, title, arguments.repeats)]
    return common.print_table("expert_uid.py", rows)


if __name__ == "__main__":
    sys.exit(main())
