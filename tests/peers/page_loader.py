#!/usr/bin/env python3
"""Holds `tutti pages` against dataset.py: its pages for seeded seeds and offsets, and its batches
with three real tokenizers, from a loopback server and from a local file."""

import asyncio
import importlib
import json
import os
import random
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common

if os.environ.get("PYTHONHASHSEED") != "0":
    os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, "PYTHONHASHSEED": "0"})
common.enter_environment("pages")

import pages_original as original  # noqa: E402
import tokenizer_models as models  # noqa: E402
import tokenizer_texts as texts  # noqa: E402

numpy = importlib.import_module("numpy")

EOS = {"gpt2": "<|endoftext|>", "smollm2": "<|im_end|>", "roberta": "</s>"}
SHAPES = [(3, 3, False), (64, 4, False), (64, 4, True), (512, 1, True)]


def check_lists(service: original.Service, loader: Any, draw: random.Random) -> None:
    for _ in range(200):
        seed: int | str = draw.choice([-1, 1]) * draw.getrandbits(draw.choice([1, 32, 61, 200]))
        if draw.random() < 0.3 and sys.hash_info.algorithm == "siphash13":
            seed = "".join(
                draw.choices(draw.choice(["ab c", "aé", "a語", "a😀"]), k=draw.randint(1, 20))
            )
        offset, rows = draw.getrandbits(draw.choice([0, 8, 70, 128])), draw.randint(1, 200)
        flags = [f"--seed={seed}", f"--offset={offset}", "-n20", f"--rows-per-page={rows}"]
        ours = json.loads(common.run(service.command("list", "--json", *flags)))["pages"]
        theirs = asyncio.run(loader.next_pages(offset, 20, seed, rows))
        assert ours == [list(page) for page in theirs], flags


def original_batches(loader: Any, pages: list[original.Page], **arguments: object) -> Any:
    """It appends pages as they arrive, so each is fetched alone."""
    parts = [original.create(loader, [page], **arguments) for page in pages]
    parts[0].buffer = [token for part in parts for token in part.buffer]
    return numpy.stack(list(parts[0]))


def check_batches(service: original.Service, loader: Any, family: str) -> None:
    folder, output = models.folder_of(family), service.folder / "batches.npy"
    tokenizer = original.tokenizer_of(folder, EOS[family])
    data = [f"--data={name}={service.folder / original.DATASET}.jsonl" for name in original.CONFIGS]
    for seed, (length, size, packs) in enumerate(SHAPES):
        pages = asyncio.run(loader.next_pages(0, 3, seed))
        shape = {"batch_size": size, "sequence_length": length, "pack_samples": packs}
        theirs = original_batches(loader, pages, tokenizer=tokenizer, **shape)
        flags = [f"--seed={seed}", "-n3", f"--tokenizer={folder}", f"--output={output}"]
        flags += [f"--sequence-length={length}", f"--batch-size={size}"] + ["--pack"] * packs
        for command in [service.command("load"), [common.TUTTI, "pages", "load", *data]]:
            common.run([*command, *flags])
            ours = numpy.load(output)
            assert ours.dtype == theirs.dtype, ours.dtype
            assert numpy.array_equal(ours, theirs), (command, flags)


def main() -> int:
    if not original.PATH.exists():
        print(f"SKIPPED {original.PATH} is absent")
        return 77
    draw = random.Random(5)
    corpus = [text for kind in texts.sources(5).values() for text in texts.documents(kind, 200_000)]
    corpus += ["", "a\0b", *(f"before{eos}{eos}after" for eos in EOS.values())] * 10
    draw.shuffle(corpus)
    with original.serve(corpus) as service:
        loader = original.loader_class(service)
        check_lists(service, loader, draw)
        for family in EOS:
            check_batches(service, loader, family)
    return 0


if __name__ == "__main__":
    sys.exit(main())
