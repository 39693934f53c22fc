#!/usr/bin/env python3
"""Times `tutti select` beside select_subset.py on datasets 3.6.0, end to end, and prints the ratios
and the peak memory. The original runs with a stand-in for torch, and with an empty cache.

Corpora that are missing are made in FOLDER: about 4 GB, and 1 GB more for --huge."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import common
import select_original

BYTES_PER_ROW, SPARE_MB = 32, 200
HUGE_ROWS = 100_000_000
BLOCK_ROWS = 100_000
SAMPLING = "-m quality style -r ref --normalize --sample --temperature 2"


def make_standard(path: Path, rows: int) -> Path:
    if not path.exists():
        common.progress(f"making {path}")
        kind = "jsonl" if path.suffix == ".jsonl" else "arrow"
        script = select_original.ORIGINALS / "make_corpus.py"
        common.run([sys.executable, script, str(rows), path, "--format", kind])
    return path


def save(path: Path, blocks: Iterator[Any]) -> Path:
    import datasets
    import pyarrow

    if not path.exists():
        common.progress(f"making {path}")
        datasets.disable_progress_bars()
        datasets.Dataset(pyarrow.concat_tables(blocks), fingerprint=path.name).save_to_disk(path)
    return path


def tokenised_blocks(rows: int, seed: int) -> Iterator[Any]:
    """Unlike make_corpus.py's: lists of ids, float32 scores with ties, and 300 nested domains."""
    import numpy
    import pyarrow

    draw = numpy.random.default_rng(seed)
    for first in range(0, rows, BLOCK_ROWS):
        count = min(BLOCK_ROWS, rows - first)
        lengths = draw.geometric(1 / 40, count).astype("int32")
        starts = numpy.concatenate([[0], lengths.cumsum()]).astype("int32")
        ids = draw.integers(0, 50000, starts[-1], dtype="int32")
        sources = numpy.char.add("site", (draw.zipf(1.3, count) % 300).astype(str))
        yield pyarrow.table(
            {
                "input_ids": pyarrow.ListArray.from_arrays(starts, ids),
                "length": lengths,
                "loss": draw.gamma(2, 1, count).round(3).astype("float32"),
                "meta": pyarrow.StructArray.from_arrays([sources], ["source"]),
            }
        )


def attribute_blocks(rows: int) -> Iterator[Any]:
    import numpy
    import pyarrow

    draw = numpy.random.default_rng(1)
    for _ in range(rows // BLOCK_ROWS):
        yield pyarrow.table(
            {
                "input_len": draw.integers(16, 2000, BLOCK_ROWS, dtype="int32"),
                "quality": draw.standard_normal(BLOCK_ROWS, dtype="float32"),
                "domain": draw.integers(0, 100, BLOCK_ROWS, dtype="int8"),
            }
        )


def measure(program: common.Command, inputs: Sequence[Path], flags: str) -> common.Measurement:
    with tempfile.TemporaryDirectory(dir=inputs[0].parent) as scratch:
        os.environ.update(HF_HOME=f"{scratch}/cache", HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
        os.sync()
        return common.measure([*program, *inputs, f"{scratch}/out", *flags.split()])


def memory_row(work: str, rows: int, ours_mb: float, theirs: str = "") -> common.Row:
    limit_mb = rows * BYTES_PER_ROW / 1e6 + SPARE_MB
    ours, limit = f"{common.figure(ours_mb)} MB", f"{common.figure(limit_mb)} MB"
    return common.Row(f"{work}: peak memory", ours, theirs, "", limit, ours_mb <= limit_mb)


def compare(
    work: str, inputs: Sequence[Path], flags: str, rows: int, target: float
) -> list[common.Row]:
    common.progress(work)
    # The first run of three also brings the inputs into the page cache, for both.
    runs = [measure([common.TUTTI, "select"], inputs, flags) for _ in range(3)]
    ours = sorted(runs, key=lambda run: run.wall_s)[1]
    theirs = measure([sys.executable, select_original.__file__], inputs, flags)
    return [
        common.ratio_row(work, "s", ours.wall_s, theirs.wall_s, target),
        common.ratio_row(f"{work}: processor time", "s", ours.cpu_s, theirs.cpu_s, None),
        memory_row(work, rows, ours.peak_mb, f"{common.figure(theirs.peak_mb)} MB"),
    ]


def compare_all(folder: Path, rows: int, only: str) -> Iterator[common.Row]:
    name = f"c{rows // 1_000_000}m" if rows % 1_000_000 == 0 else f"c{rows}"
    arrow = make_standard(folder / name, rows)
    # The original loses its last shard, or fails, if the budget is a multiple of a shard.
    sizes = f"-T {rows * 124} --tokens_per_shard {rows * 10}"
    if only in "arrow":
        yield from compare("Arrow", [arrow], f"{SAMPLING} {sizes}", rows, 10)
    if only in "domains":
        yield from compare("Arrow, 7 domains", [arrow], f"-m quality -d domain {sizes}", rows, 10)
    if only in "jsonl":
        # The original cannot take scores from JSON Lines.
        lines = make_standard(folder / f"{name}.jsonl", rows)
        flags = f"{SAMPLING} {sizes} --json --attributes {arrow}"
        yield from compare("JSON Lines", [lines], flags, rows, 5)
    if only in "ids":
        parts = [save(folder / f"{name}-ids{n}", tokenised_blocks(rows // 4, n)) for n in range(4)]
        flags = f"-n length -m loss --select_bottom -d meta.source -T {rows * 13}"
        yield from compare("4 inputs of ids, 300 nested domains", parts, flags, rows, 10)


def measure_huge(folder: Path) -> Iterator[common.Row]:
    corpus = save(folder / "attributes", attribute_blocks(HUGE_ROWS))
    for work, tokens in [("a tenth", 10**10), ("nearly all", 10**11)]:
        flags = f"-m quality -d domain --normalize --sample -T {tokens}"
        run = measure([common.TUTTI, "select"], [corpus], flags)
        title = f"{work} of {HUGE_ROWS:,} rows in {common.figure(run.wall_s)} s"
        yield memory_row(title, HUGE_ROWS, run.peak_mb)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=common.ROOT / ".cache" / "corpora")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--only", choices=["arrow", "domains", "jsonl", "ids"], default="")
    parser.add_argument("--huge", action="store_true", help="only the memory at 100,000,000 rows")
    given = parser.parse_args()
    if not select_original.ORIGINALS.exists():
        sys.exit(f"{select_original.ORIGINALS} is absent")
    if shutil.which("time") is None:
        common.install(["time"])
    common.enter_environment("datasets")
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.huge:
        return common.print_table("", list(measure_huge(given.folder)))
    rows = list(compare_all(given.folder, given.rows, given.only))
    return common.print_table("select_subset.py", rows)


if __name__ == "__main__":
    sys.exit(main())
