"""Tokenizers of each family: three real ones, and others that the library trains in their shape.
It needs the environment `tokenizers`."""

import importlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import common
import tokenizer_texts

tokenizers = importlib.import_module("tokenizers")
hub = importlib.import_module("huggingface_hub")

Json = dict[str, Any]

FOLDER = common.ROOT / ".cache" / "tokenizer-models"
REAL = {
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "roberta": "FacebookAI/roberta-base",
}
TRAINING_BYTES = 1_000_000
MARK = "\u2581"
CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LEAD = r"[^\r\n\p{L}\p{N}]?"
OTHERS = r" ?[^\s\p{L}\p{N}]+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LLAMA3 = rf"{CONTRACTIONS}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{OTHERS}[\r\n]*|{SPACES}"
QWEN = LLAMA3.replace("{1,3}", "")
TEKKEN = rf"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*|\p{{N}}|{OTHERS}[\r\n/]*|{SPACES}"


def added(content: str, **flags: bool) -> Json:
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"id": 0, "content": content, **dict.fromkeys(names, False), **flags}


def byte_level(add_prefix_space: bool = False, use_regex: bool = True) -> Json:
    flags = {"add_prefix_space": add_prefix_space, "use_regex": use_regex}
    return {"type": "ByteLevel", "trim_offsets": True, **flags}


def split(regex: str, behavior: str = "Isolated", invert: bool = False) -> Json:
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": invert}


def metaspace(scheme: str, splits: bool) -> Json:
    return {"type": "Metaspace", "replacement": MARK, "prepend_scheme": scheme, "split": splits}


def replace(kind: str, pattern: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def normalizers(*parts: Json) -> Json:
    return {"type": "Sequence", "normalizers": parts}


def pre_tokenizers(*parts: Json) -> Json:
    return {"type": "Sequence", "pretokenizers": parts}


def template(single: str) -> Json:
    processor = tokenizers.processors.TemplateProcessing(
        single=single, special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return dict(json.loads(processor.__getstate__()))


FALLBACK = {"byte_fallback": True, "fuse_unk": True, "unk_token": "<unk>"}
SHAPES: dict[str, Json] = {
    "llama2": {
        "model": FALLBACK,
        "normalizer": normalizers(
            {"type": "Prepend", "prepend": MARK}, replace("String", " ", MARK)
        ),
        "post_processor": template("<s> $A"),
    },
    "mistral": {
        "model": FALLBACK,
        "pre_tokenizer": metaspace("first", splits=False),
        "post_processor": template("<s> $A"),
    },
    "llama3": {
        "model": {"ignore_merges": True},
        "pre_tokenizer": pre_tokenizers(split(LLAMA3), byte_level(use_regex=False)),
        "post_processor": {"type": "Sequence", "processors": [byte_level(), template("<s> $A")]},
    },
    "tekken": {
        "model": {"ignore_merges": True},
        "pre_tokenizer": pre_tokenizers(split(TEKKEN), byte_level(use_regex=False)),
    },
    "qwen": {
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": pre_tokenizers(split(QWEN), byte_level(use_regex=False)),
    },
    "neox": {
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": byte_level(),
        "added_tokens": [added(" " * count, normalized=True) for count in range(24, 1, -1)],
    },
}


def train(shape: Json, texts: Sequence[str], size: int, alphabet: int = 2000) -> Json:
    """A whole tokenizer.json."""
    options = shape.get("model", {})
    whole = {**shape, "model": {"type": "BPE", "vocab": {}, "merges": [], **options}}
    # As sentencepiece does, learn merges within words even where encoding does not split.
    learner = {"pre_tokenizer": whole.get("pre_tokenizer"), "normalizer": whole.get("normalizer")}
    if options.get("byte_fallback"):
        learner["pre_tokenizer"] = split(f"{MARK}+[^{MARK}\\n]*|\\n")
        learner["normalizer"] = replace("String", " ", MARK)
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps({**learner, "model": whole["model"]}))
    affixes = {key: value for key, value in options.items() if key.endswith("fix")}
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=size,
        limit_alphabet=alphabet,
        special_tokens=["<unk>", "<s>", "</s>"],
        show_progress=False,
        **affixes,
    )
    tokenizer.train_from_iterator(texts, trainer)
    trained = json.loads(tokenizer.to_str())
    vocabulary = trained["model"]["vocab"]
    for byte in range(256 if options.get("byte_fallback") else 0):
        vocabulary.setdefault(f"<0x{byte:02X}>", len(vocabulary))
    tokens = trained["added_tokens"] + shape.get("added_tokens", [])
    return {**trained, **whole, "model": trained["model"], "added_tokens": tokens} | {
        key: shape.get(key) for key in learner
    }


def folder_of(family: str) -> Path:
    """Downloads or trains it, the first time."""
    folder = FOLDER / family
    if (folder / "tokenizer.json").exists():
        return folder
    if family in REAL:
        for name in ["config.json", "tokenizer_config.json", "tokenizer.json"]:
            hub.hf_hub_download(REAL[family], name, local_dir=folder)
        return folder
    common.progress(f"training a tokenizer in the shape of {family}")
    kinds = tokenizer_texts.sources(seed=0).values()
    texts = [text for kind in kinds for text in tokenizer_texts.documents(kind, TRAINING_BYTES)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(train(SHAPES[family], texts, 32_000)))
    return folder


def load_peer(folder: Path) -> Any:
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
