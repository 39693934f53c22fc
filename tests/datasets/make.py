"""Writes the small datasets of this folder. Run it with `scripts/peer-python datasets`."""

import datetime
import decimal
from pathlib import Path

import datasets
import pyarrow as pa

FOLDER = Path(__file__).parent


def save_typed() -> None:
    table = pa.table(
        {
            "n": pa.array([1, 2, 3], pa.int16()),
            "label": [0, 1, 0],
            "meta": [{"src": "a", "w": 0.5}, None, {"src": 'q"\n', "w": None}],
            "ids": pa.array([[1, 2], [], None], pa.large_list(pa.uint8())),
            "blob": [b"\x00\xff", b"", None],
            "day": [datetime.date(2024, 2, day) for day in (27, 28, 29)],
            "price": [decimal.Decimal(text) for text in ("1.10", "2.25", "-3.00")],
        }
    )
    dataset = datasets.Dataset(table).cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    dataset.save_to_disk(FOLDER / "typed", num_shards=2)


def save_dictionaries() -> None:
    """The second batch extends the dictionary, and the third replaces it."""
    batches = [
        pa.record_batch({"kind": pa.DictionaryArray.from_arrays(pa.array(keys, pa.int8()), names)})
        for keys, names in [([1, 0], ["a", "b"]), ([2, None], ["a", "b", "c"]), ([0], ["z"])]
    ]
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    with pa.ipc.new_stream(FOLDER / "dictionary.arrow", batches[0].schema, options=options) as out:
        for batch in batches:
            out.write_batch(batch)


def save_categories() -> None:
    """More names than one index can tell apart, and rows against the order of the names."""
    keys = pa.array(range(99, -1, -1), pa.int8())
    kind = pa.dictionary(pa.int8(), pa.string(), ordered=True)
    with pa.ipc.new_stream(FOLDER / "categories.arrow", pa.schema({"kind": kind})) as out:
        for letter in "ab":
            names = [f"{letter}{number}" for number in range(100)]
            column = pa.DictionaryArray.from_arrays(keys, names, ordered=True)
            out.write_batch(pa.record_batch({"kind": column}))


save_typed()
save_dictionaries()
save_categories()
