#!/usr/bin/env python3
"""Holds the ids of each family of tokenizers to the `tokenizers` library's: GPT-2 and SmolLM2 on
100 MB of prose, code, translations, emoji and random strings, and the others on a tenth of that.
Holds lengths, special tokens and EOS to transformers.

    tests/peers/tokenizer_corpus.py [FAMILY]...
"""

import importlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common

common.enter_environment("tokenizers")

import tokenizer_api  # noqa: E402
import tokenizer_models as models  # noqa: E402
import tokenizer_texts as texts  # noqa: E402

transformers = importlib.import_module("transformers")

# Random strings make up what a machine lacks of the others.
SHARES_MB = {"prose": 10, "code": 35, "translations": 45, "emoji": 5, "random": 101}
BATCH = 500


def make_corpus() -> list[str]:
    corpus: list[str] = []
    for kind, source in texts.sources(seed=1).items():
        wanted = SHARES_MB[kind] * 10**6 - (texts.size_of(corpus) if kind == "random" else 0)
        documents = texts.documents(source, wanted)
        assert documents, f"this machine has no {kind}"
        print(f"{kind}: {texts.size_of(documents) / 1e6:.1f} MB", flush=True)
        corpus += documents
    return corpus


def check_ids(family: str, corpus: list[str]) -> None:
    folder = models.folder_of(family)
    ours, peer = tokenizer_api.Tokenizer(folder), models.load_peer(folder)
    count = 0
    for start in range(0, len(corpus), BATCH):
        batch = corpus[start : start + BATCH]
        for text, encoding in zip(batch, peer.encode_batch_fast(batch), strict=True):
            assert ours.encode(text).tolist() == encoding.ids, f"{family} differs on {text!r}"
            count += len(encoding)
    print(f"{family}: {count:,} equal ids for {texts.size_of(corpus) / 1e6:.1f} MB", flush=True)


def check_transformers(family: str, corpus: list[str]) -> None:
    folder = models.folder_of(family)
    ours = tokenizer_api.Tokenizer(folder)
    peer = transformers.AutoTokenizer.from_pretrained(folder)
    assert ours.eos() == peer.eos_token_id
    peer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    for text in corpus:
        for length in [2, 7, 512]:
            ids = peer(text, truncation=True, max_length=length)["input_ids"]
            assert ours.encode(text, length).tolist() == ids, f"{family} differs on {text!r}"


def main() -> None:
    corpus = make_corpus()
    for family in sys.argv[1:] or [*models.REAL, *models.SHAPES]:
        check_ids(family, corpus if family in ["gpt2", "smollm2"] else corpus[::10])
        if family in models.REAL:
            check_transformers(family, corpus[::200])


main()
