"""Documents to tokenise: real text from Debian's packages, and seeded random strings."""

import random
import struct
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import common

PACKAGES = ["perl-doc", "fortunes", "unicode-data", "iso-codes", "libglib2.0-data", "libc6-dev"]
DOCUMENT_CHARACTERS = 4000

# What the rules of tokenizers turn on: contractions, spaces, digits, marks and special tokens.
FRAGMENTS = [
    *("'s", "'S", "'\u017f", "'t", "'re", "'VE", "'m", "'Ll", "'d", "'", "the", " the", "The"),
    *(" ", " ", "  ", "    ", "\n", "\r\n", "\n\n", "\t", "\xa0", "\x85", "\u180e", "\u3000"),
    *("0", "12", "345", "\xb2", "\xbd", "\u0663", "\u2167", "\U00011de0", "\0", "\x01", "\x1c"),
    *("\xe9", "e\u0301", "\u0323", "\u0307", "\u1100", "\u1161", "\u11a8", "\uac00", "\ufb01"),
    *("\u212a", "\u24b6", "\u200d", "\u2581", "\u0120", "\u4e2d\u6587", "\u043c\u0438\u0440"),
    *("\U0001f469\u200d\U0001f4bb", "\U0001f1eb\U0001f1f7", "\u2764\ufe0f", "\U0010ffff"),
    *("<|endoftext|>", "<|im_end|>", "<s>", "</s>", "<mask>", "<unk>", "<0x0A>", "<", "|>"),
    *("a", "b", "ab", "aaa", "in", "ing", "A", "HTTPServer", "_", "-", ".", "!?", "/", "$"),
]


def random_text(generator: random.Random, pieces: int) -> str:
    def piece() -> str:
        if generator.random() < 0.85:
            return generator.choice(FRAGMENTS)
        point = generator.randrange(generator.choice([0x80, 0x800, 0x3400, 0x20000, 0x110000]))
        return " " if 0xD800 <= point < 0xE000 else chr(point)

    return "".join(piece() for _ in range(pieces))


def random_texts(seed: int) -> Iterator[str]:
    generator = random.Random(seed)
    while True:
        yield random_text(generator, generator.choice([1, 5, 50, 1000]))


def files(*patterns: str) -> list[Path]:
    found = sorted(path for pattern in patterns for path in Path("/").glob(pattern.lstrip("/")))
    random.Random(0).shuffle(found)
    return [path for path in found if path.is_file()]


def read_texts(*patterns: str) -> Iterator[str]:
    return (path.read_bytes().decode(errors="replace") for path in files(*patterns))


def translations_in(catalog: bytes) -> str:
    """The messages of a gettext .mo file."""
    order = "<" if catalog[0] == 0xDE else ">"
    count, _, table = struct.unpack_from(f"{order}3I", catalog, 8)
    places = struct.iter_unpack(f"{order}2I", catalog[table : table + 8 * count])
    messages = b"\n".join(catalog[start : start + length] for length, start in places)
    return messages.replace(b"\0", b"\n").decode(errors="replace")


def sources(seed: int) -> dict[str, Iterator[str]]:
    common.install(PACKAGES)
    catalogs = files("/usr/share/locale/*/LC_MESSAGES/*.mo")
    return {
        "prose": read_texts("/usr/share/perl/*/pod/*.pod", "/usr/share/games/fortunes/*.u8"),
        "code": read_texts(f"{sysconfig.get_path('stdlib')}/**/*.py", "/usr/include/**/*.h"),
        "translations": (translations_in(path.read_bytes()) for path in catalogs),
        "emoji": read_texts("/usr/share/unicode/emoji/*.txt"),
        "random": random_texts(seed),
    }


def documents(texts: Iterable[str], size_bytes: int) -> list[str]:
    """So much of the texts, or all of them, cut to the length of web pages."""
    found: list[str] = []
    for text in texts:
        for start in range(0, len(text), DOCUMENT_CHARACTERS):
            if size_bytes <= 0:
                return found
            found.append(text[start : start + DOCUMENT_CHARACTERS])
            size_bytes -= len(found[-1].encode())
    return found


def size_of(texts: Iterable[str]) -> int:
    return sum(len(text.encode()) for text in texts)
