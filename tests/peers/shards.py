#!/usr/bin/env python3
"""Holds what `tutti select` reads and writes against pyarrow and two versions of `datasets`."""

import datetime
import decimal
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROWS = 2500
ENVIRONMENTS = ["datasets", "datasets-latest"]

if len(sys.argv) == 1:
    for name in ENVIRONMENTS:
        python = subprocess.check_output(["scripts/peer-python", name], text=True).strip()
        subprocess.run([python, __file__, name], check=True)
    sys.exit()

os.environ["HF_HUB_OFFLINE"] = "1"

import datasets  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.feather  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402

TUTTI = Path("build/tutti").resolve()
generator = random.Random(3)
SCORES = [generator.random() for _ in range(ROWS)]
CHOSEN = sorted(sorted(range(ROWS), key=lambda row: -SCORES[row])[:900])


def column(kind, value):
    return pa.array([None if row % 11 == 3 else value(row) for row in range(ROWS)], kind)


def common_columns():
    """Of types that `datasets` has."""
    member = pa.struct([("s", pa.string()), ("l", pa.list_(pa.float32()))])
    return {
        "input_len": pa.array([1] * ROWS, pa.int32()),
        "score": pa.array(SCORES),
        "flag": column(pa.bool_(), lambda row: row % 3 == 0),
        "big": column(pa.uint64(), lambda row: 2**64 - 1 - row),
        "text": column(pa.large_string(), lambda row: f'é"\n{row}' * (row % 9)),
        "blob": column(pa.binary(), lambda row: bytes([row % 256]) * (row % 5)),
        "when": column(pa.timestamp("us", "UTC"), lambda row: row * 10**9),
        "day": column(pa.date32(), lambda row: datetime.date.fromordinal(730000 + row)),
        "price": column(pa.decimal128(9, 2), lambda row: decimal.Decimal(row) / 100),
        "pair": pa.array([[row % 100, 1] for row in range(ROWS)], pa.list_(pa.int8(), 2)),
        "deep": column(
            pa.large_list(member), lambda row: [{"s": str(row), "l": [0.5]}] * (row % 3)
        ),
        "nothing": pa.nulls(ROWS),
    }


def rare_columns():
    return {
        "kind": column(pa.string(), lambda row: f"k{row % 5}").dictionary_encode(),
        "view": column(pa.string_view(), lambda row: f"a text that is not inlined {row}"),
        "map": column(pa.map_(pa.string(), pa.int32()), lambda row: [("k", row)]),
        "uuid": column(pa.uuid(), lambda row: row.to_bytes(16, "big")),
        "half": column(pa.float32(), lambda row: row / 4).cast(pa.float16()),
        "span": column(pa.duration("ms"), lambda row: row),
    }


def select(inputs, form, *flags):
    """Gives the shards in order. Another run must give the same bytes."""
    manifests = []
    for more in (["-w", "1"], ["-w", "3", "--ranks", "3"]):
        output = Path(tempfile.mkdtemp(dir="."))
        command = [TUTTI, "select", *inputs, output, "--format", form, "--tokens_per_shard", "400"]
        command += flags or ["-m", "score", "-T", str(len(CHOSEN))]
        environment = {**os.environ, "MALLOC_PERTURB_": str(40 + len(manifests))}
        subprocess.run(command + more, check=True, env=environment, stdout=subprocess.DEVNULL)
        manifests.append(json.loads((output / "manifest.json").read_text()))
    assert manifests[0] == manifests[1], (inputs, form)
    return [output / shard["name"] for shard in manifests[0]["shards"]]


def load(shards):
    return datasets.concatenate_datasets([datasets.load_from_disk(str(path)) for path in shards])


def assert_chosen(actual, whole):
    assert actual.schema.equals(whole.schema), (actual.schema, whole.schema)
    rows = whole.to_pylist()
    assert actual.to_pylist() == [rows[row] for row in CHOSEN]


def check_saved_folders():
    columns = common_columns()
    columns["label"] = pa.array([row % 2 for row in range(ROWS)])
    columns["grid"] = pa.array([[[row, 1], [2, 3]] for row in range(ROWS)])
    whole = datasets.Dataset(pa.table(columns))
    features = {**whole.features, "label": datasets.ClassLabel(names=["no", "yes"])}
    whole = whole.cast(datasets.Features({**features, "grid": datasets.Array2D((2, 2), "int32")}))
    whole.select(range(1200)).save_to_disk("first", num_shards=3)
    whole.select(range(1200, ROWS)).save_to_disk("second")
    whole.to_parquet("whole.parquet")
    via_parquet = select(select(["first", "second"], "parquet"), "arrow", "-T", "0")
    for shards in (
        select(["first", "second"], "arrow"),
        select(["whole.parquet"], "arrow"),
        via_parquet,
    ):
        loaded = load(shards)
        assert loaded.features == whole.features, loaded.features
        assert loaded.to_list() == whole.select(CHOSEN).to_list()


def check_every_type():
    whole = pa.table({**common_columns(), **rare_columns()})
    pa.feather.write_feather(whole, "all.feather", compression="zstd", chunksize=700)
    pq.write_table(whole, "all.parquet", row_group_size=600)
    for path, source in ("all.feather", whole), ("all.parquet", pq.read_table("all.parquet")):
        streams = [
            pa.ipc.open_stream(next(shard.glob("*.arrow"))) for shard in select([path], "arrow")
        ]
        assert_chosen(pa.concat_tables(stream.read_all() for stream in streams), source)
        assert_chosen(pa.concat_tables(map(pq.read_table, select([path], "parquet"))), source)
        rows = [json.loads(line) for shard in select([path], "jsonl") for line in shard.open()]
        for name in "score", "flag", "big", "text", "pair", "deep", "kind", "view", "half":
            assert [row[name] for row in rows] == [whole[name][row].as_py() for row in CHOSEN], name

    plain = pa.table({**common_columns(), "kind": rare_columns()["kind"]})
    pq.write_table(plain, "plain.parquet")
    assert load(select(["plain.parquet"], "arrow")).to_list() == plain.take(CHOSEN).to_pylist()


def check_lines_and_mixed_inputs():
    rows = [
        {
            "input_len": 1,
            "score": score,
            "at": "2024-01-02",
            "m": {"l": [None] * (row % 3), "r": row},
        }
        for row, score in enumerate(SCORES)
    ]
    for codec in "gzip", "zstd":
        with pa.CompressedOutputStream(codec, codec) as stream:
            stream.write("".join(json.dumps(row) + "\n" for row in rows).encode())
        assert load(select([codec], "arrow")).to_list() == [rows[row] for row in CHOSEN]

    Path("late.jsonl").write_text('{"input_len": 1, "extra": "x", "m": {"l": [7], "r": null}}\n')
    datasets.Dataset.from_list(rows[:2]).save_to_disk("early")
    assert load(select(["early", "late.jsonl"], "arrow", "-T", "0")).to_list() == [
        *({**row, "extra": None} for row in rows[:2]),
        {"input_len": 1, "score": None, "at": None, "m": {"l": [7], "r": None}, "extra": "x"},
    ]


datasets.disable_progress_bars()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_saved_folders()
    check_every_type()
    check_lines_and_mixed_inputs()
print(f"datasets {datasets.__version__} agrees")
