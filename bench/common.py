"""What the benchmarks share: the peers' drivers, measured runs, and the table of ratios."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench" / "peers"
TUTTI = Path(os.environ.get("TUTTI", ROOT / "build" / "tutti"))

Command = Sequence[str | Path]


def run(command: Command) -> str:
    """Returns a command's standard output. If it fails, so does the script, with its errors."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        words = " ".join(map(str, command))
        sys.exit(f"{words} ended with status {done.returncode}:\n{done.stderr[-4000:]}")
    return done.stdout


def install(packages: Sequence[str]) -> None:
    """Installs those Debian packages that are missing."""
    if subprocess.run([ROOT / "scripts" / "install", *packages], check=False).returncode != 0:
        sys.exit(f"cannot install {' '.join(packages)}")


def enter_environment(name: str) -> None:
    """Starts this script again under the Python of `scripts/peer-python NAME`."""
    python = run([ROOT / "scripts" / "peer-python", name]).strip()
    if Path(sys.prefix).resolve() != Path(python).parents[1].resolve():
        os.execv(python, [python, *sys.argv])


def build_peer(
    source: str, compiler: Sequence[str], libraries: Sequence[str], packages: Sequence[str]
) -> Path:
    """Builds bench/peers/SOURCE into build/peers, unless it is up to date."""
    source_path = PEERS / source
    program = ROOT / "build" / "peers" / source_path.stem
    if packages:
        install(packages)
    if not program.exists() or program.stat().st_mtime < source_path.stat().st_mtime:
        progress(f"building {program.name}")
        program.parent.mkdir(parents=True, exist_ok=True)
        run([*compiler, "-o", program, source_path, *libraries])
    return program


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Measurement:
    output: str
    wall_s: float
    peak_mb: float
    cpu_s: float


def measure(command: Command) -> Measurement:
    """Times a whole process. It needs the package `time`: a child of Python itself would count
    Python's memory in its peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        start_s = time.perf_counter()
        output = run(["time", "--format=%M %U %S", f"--output={report.name}", *command])
        wall_s = time.perf_counter() - start_s
        peak_kib, user_s, system_s = map(float, report.read().split())
        return Measurement(output, wall_s, peak_kib * 1024 / 1e6, user_s + system_s)


@dataclass(frozen=True)
class Row:
    """A figure of tutti's beside a peer's, and how the two compare."""

    work: str
    ours: str
    theirs: str
    result: str
    target: str
    met: bool


def ratio_row(work: str, unit: str, ours: float, theirs: float, target: float | None) -> Row:
    """A cost, such as time or memory, of which the peer should need `target` times as much."""
    ratio = theirs / ours
    return Row(
        work,
        f"{figure(ours)} {unit}",
        f"{figure(theirs)} {unit}",
        f"{figure(ratio)}x",
        "" if target is None else f"{target:g}x",
        target is None or ratio >= target,
    )


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def print_markdown(lines: Sequence[Sequence[str]]) -> None:
    """Prints a table whose first line is its header."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
        if index == 0:
            print("|", " | ".join("-" * width for width in widths), "|")


def print_table(peer: str, rows: Sequence[Row]) -> int:
    """Prints a Markdown table, and returns the exit status: 1 if a target is missed."""
    lines = [("Work", "tutti", peer, "Result", "Target", "")]
    for row in rows:
        verdict = "MISSED" if not row.met else "met" if row.target else ""
        lines.append((row.work, row.ours, row.theirs, row.result, row.target, verdict))
    print_markdown(lines)
    return 0 if all(row.met for row in rows) else 1
