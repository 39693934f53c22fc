"""Runs the page loader dataset.py, from the folder `shared` beside the checkout, against
tests/rows_server.py. It needs the environment `pages`."""

import asyncio
import contextlib
import importlib.util
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import common

transformers = importlib.import_module("transformers")

PATH = common.ROOT.parent / "shared" / "originals" / "dataset.py"
DATASET = "corpus"
CONFIGS = ["dump-a", "dump-b", "dump-c"]

Page = tuple[str, int, str]


@dataclass(frozen=True)
class Service:
    url: str
    folder: Path
    pid: int

    def command(self, verb: str, *flags: str | Path) -> list[str | Path]:
        return [common.TUTTI, "pages", verb, "--endpoint", self.url, "--dataset", DATASET, *flags]


@contextlib.contextmanager
def serve(texts: Sequence[str]) -> Iterator[Service]:
    """Every config has these texts, in rows like those of FineWeb."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / f"{DATASET}.jsonl").open("w", encoding="utf-8") as lines:
            for number, text in enumerate(texts):
                row = {"text": text, "id": f"<urn:uuid:{number:036}>", "language_score": 0.93}
                row |= {"url": f"https://example.org/{number}", "token_count": len(text) // 4}
                print(json.dumps(row, ensure_ascii=False), file=lines)
        splits = [{"config": name, "split": "train", "num_rows": len(texts)} for name in CONFIGS]
        (folder / "size.json").write_text(json.dumps({"size": {"splits": splits}}))
        script: common.Command = [sys.executable, common.ROOT / "tests" / "rows_server.py"]
        with subprocess.Popen(
            script, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as server:
            assert server.stdout is not None
            yield Service(server.stdout.readline().strip(), folder, server.pid)


def loader_class(service: Service) -> Any:
    """Its only use of torch is a base class."""
    spec = importlib.util.spec_from_file_location("dataset", PATH)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.dont_write_bytecode = True
    for name in ["aiohttp", "numpy", "requests", "tqdm"]:
        importlib.import_module(name)
    stand_ins = {
        "torch.utils.data": SimpleNamespace(IterableDataset=object),
        "transformers": SimpleNamespace(AutoTokenizer=object),
    }
    with patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(module)
    loader = module.DatasetLoader
    loader.name = DATASET
    loader.rows_base_url, loader.size_base_url = f"{service.url}/rows", f"{service.url}/size"
    return loader


def tokenizer_of(folder: Path, eos: str) -> Any:
    """AutoTokenizer may rebuild a tokenizer in place of following its file."""
    path = str(folder / "tokenizer.json")
    return transformers.PreTrainedTokenizerFast(tokenizer_file=path, eos_token=eos)


def create(loader: Any, pages: Sequence[Page], **arguments: object) -> Any:
    return asyncio.run(loader.create(pages_info=pages, **arguments))
