"""libtutti's tokenizer, called from Python."""

import ctypes
import weakref
from pathlib import Path

import common

LIBRARY = ctypes.CDLL(str(common.TUTTI.with_name("libtutti.so")))


class RefusedError(Exception):
    pass


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 1024))


class Options(ctypes.Structure):
    _fields_ = (("max_length", ctypes.c_size_t), ("omits_special_tokens", ctypes.c_bool))


class Ids(ctypes.Structure):
    _fields_ = (("count", ctypes.c_size_t), ("ids", ctypes.c_void_p))


def call(function: str, *arguments: object) -> None:
    error = Error()
    if getattr(LIBRARY, function)(*arguments, ctypes.byref(error)) != 0:
        raise RefusedError(error.message.decode(errors="replace"))


class Tokenizer:
    def __init__(self, path: Path) -> None:
        self.tokenizer, self.encoder = ctypes.c_void_p(), ctypes.c_void_p()
        call("tutti_tokenizer_load", bytes(path), ctypes.byref(self.tokenizer))
        weakref.finalize(self, LIBRARY.tutti_tokenizer_free, self.tokenizer)
        call("tutti_encoder_new", self.tokenizer, ctypes.byref(self.encoder))
        weakref.finalize(self, LIBRARY.tutti_encoder_free, self.encoder)

    def encode(self, text: str, max_length: int = 0, is_bare: bool = False) -> memoryview:
        """A copy of the ids."""
        data, ids, options = text.encode(), Ids(), Options(max_length, is_bare)
        size = ctypes.c_size_t(len(data))
        call("tutti_encode", self.encoder, data, size, ctypes.byref(options), ctypes.byref(ids))
        return memoryview(ctypes.string_at(ids.ids, 4 * ids.count)).cast("I")

    def eos(self) -> int:
        found = ctypes.c_uint32()
        call("tutti_tokenizer_find_eos", self.tokenizer, ctypes.byref(found))
        return found.value
