#!/usr/bin/env python3
"""Holds every code point to the `tokenizers` library: in each class of a regular expression, as a
digit, beside an added token, and in each normal form. Also Unicode's own tests of normalisation."""

import bz2
import importlib
import json
import random
import string
import sys
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import common

common.enter_environment("tokenizers")

import tokenizer_api  # noqa: E402
import tokenizer_models as models  # noqa: E402

tokenizers = importlib.import_module("tokenizers")

CHARACTERS = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
CATEGORIES = sorted({unicodedata.category(each) for each in CHARACTERS})
# Its ids spell out the bytes that reach it, and mark the last letter of each word.
SPELLER = {
    "type": "BPE",
    "vocab": {f"<0x{byte:02X}>": byte for byte in range(256)},
    "merges": [],
    "byte_fallback": True,
    "end_of_word_suffix": "|",
}


def check(name: str, parts: models.Json, pieces: Sequence[str]) -> None:
    document = json.dumps({"model": SPELLER, **parts})
    with tempfile.NamedTemporaryFile("w") as file:
        print(document, file=file, flush=True)
        ours = tokenizer_api.Tokenizer(Path(file.name))
    texts = ["".join(pieces[start : start + 100]) for start in range(0, len(pieces), 100)]
    peer = tokenizers.Tokenizer.from_str(document)
    for text, encoding in zip(texts, peer.encode_batch_fast(texts), strict=True):
        assert ours.encode(text).tolist() == encoding.ids, f"{name} differs on {text!a}"


def check_classes() -> None:
    # A category is known by the bits of its number, so five patterns tell all apart.
    patterns = [
        "".join(rf"\p{{{name}}}" for index, name in enumerate(CATEGORIES) if index >> bit & 1)
        for bit in range(5)
    ]
    letters = f"(?i:[{string.ascii_lowercase}])"
    for pattern in [f"[{members}]" for members in patterns] + [r"\s|\d", letters, "."]:
        check(pattern, {"pre_tokenizer": models.split(pattern, "Removed")}, CHARACTERS)
    digits = {"type": "Digits", "individual_digits": True}
    check("Digits", {"pre_tokenizer": digits}, [f"a{each}" for each in CHARACTERS])
    for flag in ["single_word", "rstrip"]:
        token = models.added("@", **{flag: True})
        check(flag, {"added_tokens": [token]}, [f"@{each}-" for each in CHARACTERS])


def normalization_tests() -> list[str]:
    common.install(["unicode-data"])
    packed = Path("/usr/share/unicode/NormalizationTest.txt.bz2").read_bytes()
    lines = bz2.decompress(packed).decode().splitlines()
    fields = [field for line in lines if line[0] not in "#@" for field in line.split(";")[:5]]
    return ["".join(chr(int(point, 16)) for point in field.split()) for field in fields]


def check_normal_forms() -> None:
    tests = normalization_tests()
    # Those of Unicode 16 whose second character is older, and the vowel before Hangul's finals.
    tests += ["\U000105d2\u0307", "\U000105da\u0307", "\uac00\u11a7", "\u1100\u1161\u11a7"]
    shuffled = random.Random(0).choices("".join(tests), k=500_000)
    marked = [f"a\u0301{each}\u0323" for each in CHARACTERS[:0x20000]]
    for form in ["NFC", "NFD", "NFKC", "NFKD"]:
        check(form, {"normalizer": {"type": form}}, CHARACTERS + tests + shuffled + marked)


check_classes()
check_normal_forms()
print(f"{len(CHARACTERS):,} code points are classed and normalised alike")
