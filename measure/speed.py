#!/usr/bin/env python3
"""Time serialcheck beside ast-grep on each folder, and check that loading every body changes no finding.

Needs ast-grep on the PATH (`pip install ast-grep-cli`). checkouts.py exports the folders that the docs' figures are
for. The exit status is 1 if a goal is missed.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import timing
from timing import Command, verdict

LEAST_LEAD = 6
MOST_MEBIBYTES_FOR_A_MILLION_LINES = 200
AST_GREP = ["ast-grep", "scan", "--rule", str(timing.ROOT / "measure/ast-grep-rules.yml"), "--json=compact"]


def measure(ours: Command, folder: Path, args: argparse.Namespace) -> bool:
    files = [path for path in folder.rglob("*.rs") if path.is_file()]
    lines = sum(path.read_bytes().count(b"\n") for path in files)
    commands = {"serialcheck": [*ours, str(folder)], "ast-grep": [*AST_GREP, str(folder)]}
    report = timing.report(commands["serialcheck"])
    timing.report(commands["ast-grep"])
    findings, errors = (len(json.loads(report)[key]) for key in ("findings", "errors"))
    print(f"{folder}: {len(files)} files, {lines} lines, {findings} findings, {errors} errors, {os.cpu_count()} cores")
    if args.details:
        commands["serialcheck --jobs 1"] = [*ours, "--jobs", "1", str(folder)]
        commands["serialcheck --load-everything"] = [*ours, "--load-everything", str(folder)]
    if args.bare_parse:
        commands["bare parse"] = [str(timing.RELEASE / "examples/bare-parse"), str(folder)]
    if args.file:
        commands["serialcheck, one file named"] = [*ours, str(args.file)]
    costs = timing.interleave(commands, args.runs)
    cost = timing.median(costs["serialcheck"])
    print(f"       cores kept busy: {cost.cpu / cost.wall:.2f}; bodies parsed: {parsed_share(ours, folder):.0%}")
    lead, text = timing.cpu_ratio(costs["ast-grep"], costs["serialcheck"])
    # A smaller folder has the same allowance, since some of the memory does not grow with the code.
    allowed = MOST_MEBIBYTES_FOR_A_MILLION_LINES * max(1, lines / 1e6)
    goals = [
        verdict(lead >= LEAST_LEAD, f"ast-grep's CPU over ours: {text}, goal {LEAST_LEAD} or more"),
        verdict(cost.mebibytes < allowed, f"peak memory: {cost.mebibytes:.0f} MiB, goal under {allowed:.0f}"),
    ]
    if not args.only_time:
        goals.append(loads_enough(ours, folder, report))
    return all(goals)


def parsed_share(ours: Command, folder: Path) -> float:
    """Of the bytes in the bodies of production code."""
    human = [it if it != "json" else "human" for it in ours]
    counts = re.findall(rb"parsed (\d+) of (\d+) bytes", timing.report([*human, "--dump", "-", str(folder)]))
    return sum(int(parsed) for parsed, _ in counts) / max(1, sum(int(total) for _, total in counts))


def loads_enough(ours: Command, folder: Path, on_demand: bytes) -> bool:
    """Only findings are compared: a body that no question reaches may hide a syntax error."""
    everything = timing.report([*ours, "--load-everything", str(folder)])
    lazy, full = ([json.dumps(it) for it in json.loads(report)["findings"]] for report in (on_demand, everything))
    for side, only in (("on demand", set(lazy) - set(full)), ("with every body", set(full) - set(lazy))):
        for finding in map(json.loads, sorted(only)):
            print(f"       only {side}: {finding['path']}:{finding['line']} {finding['rule']}")
    return verdict(lazy == full, f"the same findings with every body loaded: {len(lazy)} and {len(full)}")


def vendor(folder: Path) -> Path:
    subprocess.run(["cargo", "vendor", "--quiet", str(folder)], cwd=timing.ROOT, check=True, stdout=subprocess.DEVNULL)
    # serialcheck skips a crate that has this file, and ast-grep does not.
    for mark in folder.glob("*/.cargo-checksum.json"):
        mark.unlink()
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="default: serialcheck's own dependencies, vendored")
    timing.add_options(parser)
    parser.add_argument("--details", action="store_true", help="also time one thread, and loading every body")
    parser.add_argument("--bare-parse", action="store_true", help="also time syn's parse of every file")
    parser.add_argument("--file", type=Path, help="also time a run that names only this file")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--only-time", action="store_true", help="do not compare the findings")
    either.add_argument("--only-findings", action="store_true", help="time nothing")
    args = parser.parse_args()
    if not args.only_findings and not shutil.which("ast-grep"):
        parser.error("ast-grep is not on the PATH: pip install ast-grep-cli")
    for folder in args.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    ours = timing.serialcheck(args)
    if args.bare_parse:
        timing.build("--example", "bare-parse")
    results = []
    # Not under target/, which both tools would skip as ignored.
    with tempfile.TemporaryDirectory() as scratch:
        for folder in args.folders or [vendor(Path(scratch, "vendor"))]:
            if args.only_findings:
                print(folder)
                results.append(loads_enough(ours, folder, timing.report([*ours, str(folder)])))
            else:
                results.append(measure(ours, folder, args))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
