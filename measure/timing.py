"""What the benchmarks share: the binary, and whole-process runs in interleaved rounds."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"

Command = list[str]


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: float


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bin", type=Path, help="the serialcheck to run; default: a release build, made now")
    parser.add_argument("--select", default="recommended", help="its rules; default: %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="rounds, after one that warms the page cache")


def build(*targets: str) -> None:
    subprocess.run(["cargo", "build", "--quiet", "--release", *targets], cwd=ROOT, check=True)


def serialcheck(args: argparse.Namespace) -> Command:
    """Lacks only the paths."""
    if not args.bin:
        build("--bin", "serialcheck")
    binary = args.bin.resolve() if args.bin else RELEASE / "serialcheck"
    return [str(binary), "--no-config", "--format", "json", "--select", args.select]


def report(command: Command) -> bytes:
    """A run that gives none stopped early, and would look fast."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if not done.stdout:
        sys.exit(f"no report from {' '.join(command)}: {done.stderr.decode().strip()}")
    return done.stdout


def run_once(command: Command) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    # 2 is also what a file that is not Rust gives, and the corpus holds a parser's test data.
    if child.returncode not in (0, 1, 2):
        sys.exit(f"crashed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def interleave(commands: dict[str, Command], runs: int) -> dict[str, list[Cost]]:
    """Each command's cost in each round. Prints the medians."""
    rounds = [{name: run_once(command) for name, command in commands.items()} for _ in range(runs + 1)]
    costs = {name: [one[name] for one in rounds[1:]] for name in commands}
    print(f"  {'':32}{'CPU s':>8}{'wall s':>8}{'MiB':>7}")
    for name, samples in costs.items():
        cost = median(samples)
        print(f"  {name:32}{cost.cpu:8.3f}{cost.wall:8.3f}{cost.mebibytes:7.0f}", flush=True)
    return costs


def median(samples: list[Cost]) -> Cost:
    return Cost(*(statistics.median(column) for column in zip(*samples, strict=True)))


def ratios(above: list[Cost], below: list[Cost]) -> list[Cost]:
    """Round by round, so that a busy spell of the machine weighs on both sides."""
    return [Cost(*(a / b for a, b in zip(*pair, strict=True))) for pair in zip(above, below, strict=True)]


def cpu_ratio(above: list[Cost], below: list[Cost]) -> tuple[float, str]:
    """The median, and a text that adds the range."""
    each = [ratio.cpu for ratio in ratios(above, below)]
    return statistics.median(each), f"{statistics.median(each):.1f} ({min(each):.1f} to {max(each):.1f})"


def verdict(is_met: bool, text: str) -> bool:
    print(f"  {'ok  ' if is_met else 'MISS'} {text}", flush=True)
    return is_met
