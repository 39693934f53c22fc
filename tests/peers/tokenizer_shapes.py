#!/usr/bin/env python3
"""Holds seeded random tokenizer.json files and regular expressions to the `tokenizers` library.

tests/peers/tokenizer_shapes.py [SEEDS]
tests/peers/tokenizer_shapes.py --vectors >tests/tokenizer_vectors.jsonl
"""

import importlib
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common

common.enter_environment("tokenizers")
os.environ.update(TOKENIZERS_PARALLELISM="false", RUST_BACKTRACE="0")

import tokenizer_api  # noqa: E402
import tokenizer_models as models  # noqa: E402
from tokenizer_models import Json  # noqa: E402
from tokenizer_texts import FRAGMENTS, random_text  # noqa: E402

tokenizers = importlib.import_module("tokenizers")

BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
CHARACTERS = [
    *("a", "b", " ", "'", ".", "\xe9", r"\n", r"\.", "\u2581", "\u4e2d", "]", "}"),
    *(r"\s", r"\S", r"\d", r"\D", r"\p{L}", r"\P{L}", r"\p{Lu}", r"\p{N}", r"\p{M}", r"\p{P}"),
    *("[a-h]", r"[^\s\p{L}]", r"[\r\n/]", "[-a]", "[a-]", r"[^(\s|[.,!?])]", "[\u4e00-\u9fa5]"),
    *(r"[!-\/]", r"[\S\t]", "(?i:'s|k|[rv]e)", "(?i:[sdmt]|ll)"),
]
REPEATS = ["", "", "", "+", "+", "*", "?", "{2}", "{1,3}", "{2,}", "?+", "++", "*+"]
GROUPS = [("(", ")"), ("(?:", ")?"), ("(?!", ")")]
# All that tutti may refuse of what is drawn here.
REFUSALS = ["may match an empty", "'first' is not", "once normalized", "form of two tokens"]


def random_regex(draw: random.Random, depth: int = 0, may_look: bool = True) -> str:
    def item() -> str:
        if draw.random() < 0.2 and depth < 2:
            opening, closing = draw.choice(GROUPS if may_look else GROUPS[:2])
            # Oniguruma takes no optional group that only looks ahead.
            inner = random_regex(draw, depth + 1, may_look=may_look and closing == ")")
            return opening + inner + closing
        one = draw.choice(CHARACTERS)
        return one if one[0] == "(" else one + draw.choice(REPEATS)

    def sequence() -> str:
        return "".join(item() for _ in range(draw.randint(1, 3))) + "$" * (draw.random() < 0.1)

    return "|".join(sequence() for _ in range(draw.randint(1, 3)))


def flip(draw: random.Random) -> bool:
    return draw.random() < 0.5


def random_normalizer(draw: random.Random) -> Json:
    return draw.choice(
        [
            {"type": draw.choice(["NFC", "NFD", "NFKC", "NFKD"])},
            {"type": "Prepend", "prepend": draw.choice(FRAGMENTS)},
            models.replace("String", draw.choice(FRAGMENTS), draw.choice(["", *FRAGMENTS])),
            models.replace("Regex", random_regex(draw), draw.choice(FRAGMENTS)),
        ]
    )


def random_pre_tokenizer(draw: random.Random) -> Json:
    split = models.split(random_regex(draw), draw.choice(BEHAVIORS), flip(draw))
    return draw.choice(
        [
            split,
            {**split, "pattern": {"String": draw.choice(FRAGMENTS)}},
            models.byte_level(flip(draw), flip(draw)),
            {"type": "Digits", "individual_digits": flip(draw)},
            models.metaspace(draw.choice(["always", "first", "never"]), flip(draw)),
        ]
    )


def random_shape(draw: random.Random) -> Json:
    model: Json = {key: flip(draw) for key in ["fuse_unk", "byte_fallback", "ignore_merges"]}
    model["unk_token"] = draw.choice([None, "<unk>"])
    for key, affix in [("continuing_subword_prefix", "##"), ("end_of_word_suffix", "</w>")]:
        model |= {key: affix} if draw.random() < 0.15 else {}
    flags = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
    roberta = {"type": "RobertaProcessing", "trim_offsets": True, "add_prefix_space": False, **ends}
    processors = [None, roberta, {"type": "BertProcessing", **ends}, models.template("$A </s> <s>")]
    return {
        "model": model,
        "normalizer": models.normalizers(
            *(random_normalizer(draw) for _ in range(draw.choice([0, 0, 1, 2])))
        ),
        "pre_tokenizer": models.pre_tokenizers(
            *(random_pre_tokenizer(draw) for _ in range(draw.randint(0, 3)))
        ),
        "added_tokens": [
            models.added(draw.choice(FRAGMENTS), **{flag: flip(draw) for flag in flags})
            for _ in range(draw.choice([0, 2, 8]))
        ],
        "post_processor": draw.choice(processors),
        "truncation": {
            "direction": draw.choice(["Left", "Right"]),
            "max_length": 3,
            "strategy": "LongestFirst",
            "stride": 0,
        },
    }


def damage(draw: random.Random, model: Json) -> None:
    """Does what training never would: merges out of order or twice, and bytes left out."""
    merges = model["merges"]
    if draw.random() < 0.3:
        merges += draw.sample(merges, len(merges) // 10)
        draw.shuffle(merges)
    if flip(draw) and not any(" " in left + right for left, right in merges):
        model["merges"] = ["#version: 0.2", *map(" ".join, merges)]
    if model["byte_fallback"] and flip(draw):
        del model["vocab"]["<0xE2>"]


def peer_ids(peer: Any, text: str, max_length: int, is_bare: bool) -> list[int]:
    side = peer.truncation["direction"] if peer.truncation else "right"
    peer.enable_truncation(max_length or 1 << 30, direction=side)
    return list(peer.encode(text, add_special_tokens=not is_bare).ids)


def unless_panic(function: Callable[..., Any], *arguments: object) -> Any:
    """The library panics on some odd mixes of normalizers and added tokens."""
    try:
        return function(*arguments)
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return None


def make_case(draw: random.Random, shape: Json, size: int, count: int) -> Json | None:
    """A tokenizer, and what the library makes of some texts. None if tutti rightly refuses it."""
    lessons = [random_text(draw, 40) for _ in range(50)]
    if not (document := unless_panic(models.train, shape, lessons, size, size // 2)):
        return None
    if shape not in models.SHAPES.values():
        damage(draw, document["model"])
    with tempfile.NamedTemporaryFile("w") as file:
        print(json.dumps(document), file=file, flush=True)
        try:
            ours = tokenizer_api.Tokenizer(Path(file.name))
        except tokenizer_api.RefusedError as error:
            assert any(reason in str(error) for reason in REFUSALS), f"{error}\n{shape}"
            return None
    peer = tokenizers.Tokenizer.from_str(json.dumps(document))
    texts = []
    for _ in range(count):
        text = random_text(draw, draw.choice([0, 1, 3, 12, 40] if size < 200 else [1, 5, 30, 200]))
        request = (text, draw.choice([0, 0, 2, 9]), draw.random() < 0.2)
        if (ids := unless_panic(peer_ids, peer, *request)) is not None:
            assert ours.encode(*request).tolist() == ids, f"{request!r} differs with\n{shape}"
            texts.append([*request, ids])
    return {"tokenizer": document, "texts": texts}


def print_vectors() -> None:
    """A line for each tokenizer, and then one for its texts."""
    draw = random.Random(0)
    for shape in [*models.SHAPES.values(), *(random_shape(draw) for _ in range(40))]:
        if case := make_case(draw, shape, size=120, count=12):
            for part in case.values():
                print(json.dumps(part, separators=(",", ":")))


def main() -> None:
    if sys.argv[1:] == ["--vectors"]:
        print_vectors()
        return
    seeds = int(sys.argv[1]) if sys.argv[1:] else 2000
    draws = map(random.Random, range(seeds))
    cases = (make_case(draw, random_shape(draw), size=400, count=50) for draw in draws)
    counts = [len(case["texts"]) for case in cases if case]
    assert len(counts) > seeds / 2
    print(f"{sum(counts):,} texts have equal ids, with {len(counts):,} random tokenizers")


main()
