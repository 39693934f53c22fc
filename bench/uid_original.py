"""Loads hivemind's expert_uid.py from the folder `shared` beside the checkout, with a set of uids
in place of its DHT."""

import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import common

PATH = common.ROOT.parent / "shared" / "originals" / "expert_uid.py"


@dataclass
class Table:
    taken: set[str]
    rounds: list[list[str]] = field(default_factory=list)


def get_experts(table: Table, uids: Sequence[str]) -> list[SimpleNamespace | None]:
    table.rounds.append(list(uids))
    return [SimpleNamespace(uid=uid) if uid in table.taken else None for uid in uids]


def load() -> ModuleType:
    hivemind = MagicMock()
    hivemind.moe.server.get_experts = get_experts
    hivemind.DHT, hivemind.Endpoint = Table, str
    sys.modules.update(dict.fromkeys(["hivemind", "hivemind.dht", "hivemind.utils"], hivemind))
    spec = importlib.util.spec_from_file_location("expert_uid", PATH)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.dont_write_bytecode = True
    spec.loader.exec_module(module)
    return module
