#!/usr/bin/env python3
"""Tokenising on one core, beside the `tokenizers` library in its fastest batch mode. Each run
starts from a newly loaded tokenizer, so the caches are cold.

    bench/tokenizer.py [FAMILY]...
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import common

common.enter_environment("tokenizers")
os.environ["TOKENIZERS_PARALLELISM"] = "false"
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import tokenizer_api  # noqa: E402
import tokenizer_models as models  # noqa: E402
import tokenizer_texts as texts  # noqa: E402

KINDS = ["prose", "code", "translations"]
TEXT_BYTES = 2_000_000
# The library is slower with much larger batches, whose results outgrow the processor's caches.
BATCH = 64
TARGET = 4

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start_s = time.process_time()
    return work(), (time.process_time() - start_s) * 1e3


def measure(family: str, kind: str, documents: list[str]) -> tuple[common.Row, common.Row]:
    folder = models.folder_of(family)
    ours, our_load_ms = timed(partial(tokenizer_api.Tokenizer, folder))
    peer, peer_load_ms = timed(partial(models.load_peer, folder))
    batches = [documents[start : start + BATCH] for start in range(0, len(documents), BATCH)]
    our_count, our_ms = timed(lambda: sum(len(ours.encode(text)) for text in documents))
    peer_count, peer_ms = timed(
        lambda: sum(sum(map(len, peer.encode_batch_fast(batch))) for batch in batches)
    )
    assert our_count == peer_count
    return (
        common.ratio_row(f"{family}: {kind}", "ms", our_ms, peer_ms, TARGET),
        common.ratio_row(f"{family}: loading", "ms", our_load_ms, peer_load_ms, None),
    )


def main() -> int:
    sources = texts.sources(seed=2)
    corpora = {}
    for kind in KINDS:
        # The trained tokenizers learnt from the start of each source.
        texts.documents(sources[kind], models.TRAINING_BYTES)
        corpora[kind] = texts.documents(sources[kind], TEXT_BYTES)
    rows = []
    for family in sys.argv[1:] or [*models.REAL, *models.SHAPES]:
        pairs = [measure(family, kind, documents) for kind, documents in corpora.items()]
        rows += [encoding for encoding, _ in pairs] + [pairs[-1][1]]
    return common.print_table("tokenizers", rows)


sys.exit(main())
