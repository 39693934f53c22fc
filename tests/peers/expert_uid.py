#!/usr/bin/env python3
"""Holds `tutti uid check`, `tutti uid sample` and check-then-declare against hivemind's own
expert_uid.py, on seeded texts and requests."""

import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common
import uid_original

SIZES = [1, 2, 3, 7, 8, 100, 256, 2**31, 2**32 - 1, 2**32, 2**32 + 1, 10**18, 2**63, 2**64 - 2000]
PIECES = ["a", "é", " ", "\n", ".", ".", ".", "0", "1", "27", "9" * 30, "-", "_", "\u0663"]


def tutti(*arguments: str | Path, text: str = "") -> tuple[int, Any]:
    command = [common.TUTTI, *arguments[:2], "--json", *arguments[2:]]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.stdout, (arguments, done.stderr)
    return done.returncode, json.loads(done.stdout)


def check_texts(original: ModuleType, draw: random.Random) -> None:
    texts = ["".join(draw.choices(PIECES, k=draw.randint(0, 6))) for _ in range(20000)]
    for flags, is_valid in [([], original.is_valid_uid), (["--prefix"], original.is_valid_prefix)]:
        _, report = tutti("uid", "check", *flags, "--", *texts)
        for text, result in zip(texts, report["texts"], strict=True):
            assert result["valid"] == is_valid(text), result
            if result["valid"] and "." in text.rstrip("."):
                assert (result["prefix"], int(result["coordinate"])) == original.split_uid(text)


def draw_axes(draw: random.Random, sizes: list[int]) -> list[range]:
    firsts = [draw.choice([0, 0, 5, 999]) for _ in range(draw.randint(1, 4))]
    return [range(first, first + draw.choice(sizes)) for first in firsts]


def pattern_of(draw: random.Random, axes: list[range]) -> str:
    blocks = [
        str(axis.start)
        if axis.stop == axis.start + 1 and draw.random() < 0.5
        else f"[{axis.start}:{axis.stop}]"
        for axis in axes
    ]
    return ".".join(["e f", *blocks])


def check_sample(original: ModuleType, draw: random.Random) -> None:
    is_small = draw.random() < 0.6
    axes = draw_axes(draw, SIZES[:5] if is_small else SIZES)
    pattern = None if draw.random() < 0.1 else pattern_of(draw, axes)
    grid = [f"expert.{number}" for number in range(400)] if pattern is None else []
    if is_small and pattern is not None:
        grid = [".".join(["e f", *map(str, place)]) for place in itertools.product(*axes)]
    share = draw.choice([0, 0.5, 0.95, 1])
    taken = {uid for uid in grid if draw.random() < share}
    seed, count = draw.getrandbits(draw.choice([1, 8, 32, 33, 64])), draw.randint(0, 40)
    attempts = draw.choice([None, None, 1, 3, 50])

    random.seed(seed)
    table = uid_original.Table(taken)
    expected = original.generate_uids_from_pattern(count, pattern, table, attempts or 10)
    flags = [f"-n{count}", f"--seed={seed}", "--taken=-", *([pattern] if pattern else [])]
    flags += [f"--attempts={attempts}"] if attempts else []
    status, report = tutti("uid", "sample", *flags, text="\n".join(taken))
    uids = report["uids"]
    assert (uids if attempts else uids[: len(expected)]) == expected, flags
    assert len(set(uids) - taken) == len(uids), flags
    assert status == (len(uids) < count), flags
    if attempts is None and status == 1:
        assert report["full"], flags
        assert not grid or set(uids) | taken == set(grid), flags


def check_lone_claim(original: ModuleType, seed: int, folder: Path) -> None:
    """One rank makes the original's rounds, and ends with its uids."""
    random.seed(seed)
    table = uid_original.Table({f"e.{number}" for number in range(90)})
    expected = original.generate_uids_from_pattern(3, "e.[0:100]", table)
    (folder / "s.xml").write_text(
        f'<scenario ranks="1" seed="{seed}"><claim method="check-then-declare" '
        'pattern="e.[0:100]" per-rank="3" taken="90"/></scenario>'
    )
    _, report = tutti("run", folder / "s.xml", "--dump", folder / "out")
    notes = (folder / "out" / "rank0.txt").read_text().splitlines()
    assert [note.split()[1] for note in notes if note.startswith("holds")] == expected, seed
    result = report["scenarios"][0]["results"][0]
    assert result["lookups"] == sum(map(bool, table.rounds)), seed
    assert result["uids_looked_up"] == sum(map(len, table.rounds)), seed


def main() -> int:
    if not uid_original.PATH.exists():
        print("SKIPPED expert_uid.py: ../shared/originals is absent")
        return 77
    original = uid_original.load()
    check_texts(original, random.Random(0))
    for seed in range(1500):
        check_sample(original, random.Random(seed))
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(100):
            check_lone_claim(original, seed, Path(folder))
    print("tutti agrees with expert_uid.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())
