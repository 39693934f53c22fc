#!/usr/bin/env python3
"""Holds the files of `tutti select --metrics` against what the real torch and numpy write."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common

ROWS = 300
TYPES = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 float32 float64"


def select(file: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(dir=".") as output:
        flags = ["--metrics", file, "-T", "40", "--temperature", "0", "--format", "jsonl"]
        command = [common.TUTTI, "select", "in.jsonl", output, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        done.stdout = "".join(path.read_text() for path in Path(output).glob("0-1*"))
        return done


def check_best(file: str, values: list[float], case: object) -> None:
    done = select(file)
    rows = [json.loads(line)["id"] for line in done.stdout.splitlines()]
    assert rows == sorted(sorted(range(ROWS), key=lambda row: -values[row])[:40]), (case, done)


def check_types() -> None:
    import numpy
    import torch

    for name in TYPES.split():
        numbers = numpy.random.default_rng(1).integers(-2, 100, 3 * ROWS).astype(name)
        whole = torch.from_numpy(numbers)
        views = [whole[:ROWS].clone(), whole[5 : ROWS + 5], whole[1::3], whole.view(ROWS, 3)[:, :1]]
        for view, is_zip, protocol in itertools.product(views, [True, False], [2, 4]):
            torch.save(view, "a", _use_new_zipfile_serialization=is_zip, pickle_protocol=protocol)
            check_best("a", view.flatten().tolist(), (name, view.stride(), is_zip, protocol))
        for order, version in itertools.product("<>", [1, 2, 3]):
            array = numbers[:ROWS].astype(numbers.dtype.newbyteorder(order))
            with open("a", "wb") as file:
                numpy.lib.format.write_array(file, array, (version, 0))
            check_best("a", array.tolist(), (name, order, version))


class Trap:
    def __reduce__(self) -> tuple[object, ...]:
        return os.mkdir, ("sprung",)


def check_refusals() -> None:
    import numpy
    import torch

    plain = torch.zeros(ROWS)
    others = [Trap(), {"a": plain}, [plain], plain.view(2, -1), plain.bfloat16(), plain.to_sparse()]
    for other, is_zip in itertools.product(others, [True, False]):
        torch.save(other, "a", _use_new_zipfile_serialization=is_zip)
        assert select("a").returncode == 2, (other, is_zip)
    numpy.save("a.npy", numpy.array([Trap()] * ROWS))
    assert select("a.npy").returncode == 2
    assert not Path("sprung").exists()


def main() -> None:
    common.enter_environment("torch")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        lines = [json.dumps({"id": row, "input_len": 1}) + "\n" for row in range(ROWS)]
        Path("in.jsonl").write_text("".join(lines))
        check_types()
        check_refusals()
    print("every type that torch and numpy save is read, and nothing else")


if __name__ == "__main__":
    main()
