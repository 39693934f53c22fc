#!/usr/bin/env python3
"""Holds `tutti select` against select_subset.py itself, over seeded flags and types of score, and
its output on other ranks and backends against that of one rank.

    tests/peers/select_subset.py [TRIALS [SEED]]
"""

import contextlib
import importlib.util
import io
import os
import random
import sys
import tempfile
import warnings
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common
import select_original

TYPES = ["f2", "f4", ">f4", "f8", "i1", "i2", "i4", ">i8", "u2", "u8", "?"]
DOUBLE = common.ROOT / "tests" / "double" / "run"


def load_original() -> Any:
    import numpy

    path = select_original.ORIGINALS / "select_subset.py"
    spec = importlib.util.spec_from_file_location("original", path)
    assert spec is not None and spec.loader is not None
    original = importlib.util.module_from_spec(spec)
    torch = SimpleNamespace(load=lambda path: SimpleNamespace(numpy=lambda: numpy.load(path)))
    with patch.dict(sys.modules, torch=torch):
        spec.loader.exec_module(original)
    return original


def make_inputs(draw: random.Random) -> dict[str, list[str]]:
    import datasets
    import numpy

    numbers = numpy.random.default_rng(draw.getrandbits(32))
    types = draw.choices(TYPES, k=draw.choice([1, 1, 2]))
    domain_count = draw.choice([3, 70, 500])
    paths: dict[str, list[str]] = {"inputs": [], "metrics": [], "domains": []}
    first = 0
    for part in range(draw.randint(1, 3)):
        rows = draw.choice([9, 130, 1000, 8200, 20000])
        groups = numbers.zipf(1.2, rows) % domain_count
        # Far from 0, so that the last bits of the mean decide between rows.
        columns = {name: numbers.normal(draw.choice([0, 1000]), 1, rows) for name in "abr"}
        columns |= {"id": first + numpy.arange(rows), "input_len": numbers.integers(0, 90, rows)}
        columns |= {"group": groups, "meta": [{"name": f"g{group}"} for group in groups]}
        datasets.Dataset.from_dict(columns).save_to_disk(f"in{part}")
        kind = numpy.dtype(types[part % len(types)])
        scale = 1 if kind.kind == "f" else 2.0 ** (8 * kind.itemsize - 5)
        scores = (numbers.random(rows) * 2 + 0.1) * scale
        numpy.save(f"m{part}.npy", scores > 9 if kind.kind == "b" else scores.astype(kind))
        numpy.save(f"d{part}.npy", groups.astype(draw.choice(["i8", "u2", "f4"])))
        for key, name in zip(paths, [f"in{part}", f"m{part}.npy", f"d{part}.npy"], strict=True):
            paths[key].append(name)
        first += rows
    return paths


def draw_flags(draw: random.Random, paths: dict[str, list[str]], total: int) -> dict[str, Any]:
    """Only where the original is right: its unsigned scores wrap at temperature 0."""
    sources: list[dict[str, Any]] = [
        {"metric_field": ["a"]},
        {"metric_field": ["a", "b"], "reference_field": "r"},
        {"reference_field": "r"},
        {"sample": True},
        *[{"metrics": paths["metrics"]}] * 4,
    ]
    groupings: list[dict[str, Any]] = [
        *[{}] * 2,
        {"domain_field": draw.choice(["group", "meta.name"])},
        {"domains": paths["domains"]},
    ]
    source = draw.choice(sources)
    is_scored = "sample" not in source
    may_be_cold = is_scored and "metrics" not in source
    return {
        "tokens": draw.randint(1, total),
        "seed": draw.getrandbits(32),
        "normalize": is_scored and draw.random() < 0.6,
        "sample": draw.random() < 0.6,
        "select_bottom": draw.random() < 0.3,
        "temperature": draw.choice([1.0, 0.3, -2.0, 1e-3, 77.7, *[0.0] * may_be_cold]),
        **source,
        **draw.choice(groupings),
    }


def original_rows(original: Any, inputs: list[str], flags: dict[str, Any]) -> list[int]:
    """Its own choice, with ties in row order, as it stands before the shards lose any."""
    import numpy

    unset = dict.fromkeys(["metric_field", "reference_field", "domain_field", "metrics", "domains"])
    fixed = {"seq_len_field": "input_len", "margin": 1, "attributes": [], "json": False}
    arguments = Namespace(**unset | fixed | flags, inputs=inputs, num_workers=1)
    arguments.tokens_per_shard = 1
    pool = contextlib.nullcontext(SimpleNamespace(map=lambda work, items: list(map(work, items))))
    argsort = numpy.argsort
    with (
        patch.object(original, "selector", side_effect=InterruptedError) as selector,
        patch.object(original, "tqdm", iter),
        patch.object(original.multiprocessing, "Pool", lambda _: pool),
        patch.object(numpy, "argsort", lambda values: argsort(values, kind="stable")),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(InterruptedError),
    ):
        original.main(arguments)
    return sorted(selector.call_args.args[1].tolist())


def spell(flags: dict[str, Any]) -> list[str]:
    words = []
    for name, value in flags.items():
        values = [] if value is True else value if isinstance(value, list) else [str(value)]
        words += [] if value is False else [f"--{name}", *values]
    return words


def contents(folder: Path) -> dict[Path, bytes]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def run_trial(original: Any, draw: random.Random, backends: list[str]) -> None:
    import datasets

    paths = make_inputs(draw)
    total = sum(sum(datasets.load_from_disk(path)["input_len"]) for path in paths["inputs"])
    flags = draw_flags(draw, paths, total)
    words = [*spell(flags), "--tokens_per_shard", str(total // 5)]
    common.run([common.TUTTI, "select", *paths["inputs"], "one", *words])
    shards = sorted(Path("one").glob("[0-9]*"), key=lambda path: int(path.name.split("-")[0]))
    rows = [row for shard in shards for row in datasets.load_from_disk(shard)["id"]]
    try:
        assert rows == original_rows(original, paths["inputs"], flags), words
    except RuntimeWarning as warning:
        # Its float16 sums have overflowed, or all its scores are equal, and so it is wrong.
        assert "normalize" in flags and "metrics" in flags, (words, warning)
        print(f"not compared: {warning}")

    backend = draw.choice(backends)
    ranks = draw.choice([2, 3, 11, 100] if backend == "sim" else [2, 3, 4])
    words += ["--backend", backend, "--ranks", str(ranks)]
    common.run([DOUBLE, common.TUTTI, "select", *paths["inputs"], "many", *words])
    assert contents(Path("one")) == contents(Path("many")), words


def main() -> int:
    if not select_original.ORIGINALS.exists():
        print(f"SKIPPED select_subset.py: {select_original.ORIGINALS} is absent")
        return 77
    common.enter_environment("datasets")
    import datasets

    datasets.disable_progress_bars()
    warnings.simplefilter("error", RuntimeWarning)
    os.environ["TUTTI_DOUBLE_DEVICES"] = "4"
    has_double = (common.ROOT / "build" / "tests" / "double" / "tutti-gpu.so").exists()
    backends = ["sim", "sim", "tcp", *["cuda", "nccl"] * has_double]
    trials, seed = map(int, sys.argv[1:] + ["150", "0"][len(sys.argv) - 1 :])
    original = load_original()
    for trial in range(seed, seed + trials):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            run_trial(original, random.Random(trial), backends)
    print(f"{trials} selections are the original's, and the same on {sorted(set(backends))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
