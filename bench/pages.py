#!/usr/bin/env python3
"""Turns pages into batches with dataset.py and with `tutti pages load`, from one loopback server.
Exits with 1 if tutti is not ten times as fast at 2,000,000 tokens, or if its time for each token
or its memory grows by half between 10,000,000 and 100,000,000 tokens.

The original is timed inside Python, without start-up, loading its tokenizer or writing. The command
is timed as a whole process that loads a tokenizer and writes its file. Its best run counts."""

import argparse
import asyncio
import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import common

common.enter_environment("pages")

import pages_original as original  # noqa: E402
import tokenizer_models as models  # noqa: E402
import tokenizer_texts as texts  # noqa: E402

SEED, LENGTH, BATCH_SIZE = 1, 2048, 8
CORPUS_BYTES = 20_000_000
TARGET, GROWTH_MAX = 10, 1.5


@dataclass(frozen=True)
class Load:
    pages: int
    tokens: int
    batches: int
    wall_s: float
    peak_mb: float
    server_s: float


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def load(service: original.Service, pages: int, *flags: str | Path, repeats: int = 1) -> Load:
    output = service.folder / "batches.npy"
    command = service.command("load", f"--seed={SEED}", f"-n{pages}", "--json", "-o", output)
    command += [f"--sequence-length={LENGTH}", f"--batch-size={BATCH_SIZE}", "--pack-samples"]
    command += ["--tokenizer", models.folder_of("gpt2"), *flags]
    before_s = cpu_s(service.pid)
    best = min((common.measure(command) for _ in range(repeats)), key=lambda run: run.wall_s)
    server_s = (cpu_s(service.pid) - before_s) / repeats
    output.unlink()
    report = json.loads(best.output)
    return Load(pages, report["tokens"], report["batches"], best.wall_s, best.peak_mb, server_s)


def time_original(service: original.Service, ours: Load) -> float:
    loader = original.loader_class(service)
    tokenizer = original.tokenizer_of(models.folder_of("gpt2"), "<|endoftext|>")
    shape = {"batch_size": BATCH_SIZE, "sequence_length": LENGTH, "pack_samples": True}
    start_s = time.perf_counter()
    pages = asyncio.run(loader.next_pages(0, ours.pages, SEED))
    batches = sum(1 for _ in original.create(loader, pages, tokenizer=tokenizer, **shape))
    if batches != ours.batches:
        sys.exit(f"the original made {batches} batches, and tutti {ours.batches}")
    return time.perf_counter() - start_s


def growth_row(work: str, unit: str, large: float, small: float) -> common.Row:
    ours = f"{common.figure(small)} to {common.figure(large)} {unit}"
    result = f"{common.figure(large / small)}x"
    return common.Row(work, ours, "", result, f"below {GROWTH_MAX}x", large < GROWTH_MAX * small)


def scaling_rows(service: original.Service, tokens_a_page: float) -> list[common.Row]:
    pages = round(1e7 / tokens_a_page)
    small, large = load(service, pages, repeats=2), load(service, 10 * pages)
    load(service, pages, "--cache", service.folder / "cache")
    cached = load(service, pages, "--cache", service.folder / "cache", "--offline", repeats=2)
    work = f"{small.tokens:,} to {large.tokens:,} tokens"
    costs = [1e9 * run.wall_s / run.tokens for run in (large, small)]
    shares = {
        "HTTP and JSON: the time that a cache saves": 1 - cached.wall_s / small.wall_s,
        "The server's CPU time, beside the command's time": large.server_s / large.wall_s,
    }
    return [
        growth_row(f"{work}, time a token", "ns", *costs),
        growth_row(f"{work}, memory", "MB", large.peak_mb, small.peak_mb),
        *(common.Row(name, f"{share:.0%}", "", "", "", True) for name, share in shares.items()),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["original", "scaling"])
    only = parser.parse_args().only
    if not original.PATH.exists():
        sys.exit(f"{original.PATH} is absent")
    common.install(["time"])
    rows = []
    with original.serve(texts.documents(texts.sources(SEED)["prose"], CORPUS_BYTES)) as service:
        tokens_a_page = load(service, 20).tokens / 20
        if only != "scaling":
            ours = load(service, round(2e6 / tokens_a_page), repeats=3)
            theirs_s = time_original(service, ours)
            work = f"{ours.tokens:,} tokens"
            rows.append(common.ratio_row(work, "s", ours.wall_s, theirs_s, TARGET))
        if only != "original":
            rows += scaling_rows(service, tokens_a_page)
    return common.print_table("dataset.py", rows)


if __name__ == "__main__":
    sys.exit(main())
