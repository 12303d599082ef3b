#!/usr/bin/env python3
"""Score serialcheck, or ast-grep, on the model-labelled public code in corpus/.

  labels   precision and recall on the labelled sites
  fixes    real bugs: reported before their fix, and gone after it
  noise    every finding of the recommended rules in the labelled code, to read
  repos    the repositories to clone

--clones is a folder of git clones named owner+name. Their code is only read, never built.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from checkouts import Row, export, rows

HERE = Path(__file__).resolve().parent
CHECKOUTS = Path(tempfile.gettempdir(), "serialcheck-checkouts")
# These are labelled exhaustively, so a finding with no label counts as false.
CORE_RULES = ["positional-reply", "mismatched-pop", "unexplained-serial-limit", "resolver-without-timeout"]
# One site can span the lines of a method chain.
NEAR_LINES = 3


class Site(NamedTuple):
    rule: str
    path: str
    line: int


def labelled(row: Row) -> Site:
    return Site(row["rule"], row["path"], int(row["line"]))


def points_at(places: list[Site], site: Site) -> bool:
    return any(place[:2] == site[:2] and abs(place.line - site.line) <= NEAR_LINES for place in places)


def findings(args: argparse.Namespace, repo: str, commit: str, scope: str, rules: list[str]) -> list[list[Site]]:
    """Each finding as its own site, followed by its related places."""
    folders = scope.split()
    if args.ast_grep:
        command = ["ast-grep", "scan", "--rule", str(HERE / "ast-grep-rules.yml"), "--json=compact"]
    else:
        command = [str(args.bin), "--no-config", "--format=json", f"--select={','.join(rules) or 'recommended'}"]
    root = export(args.clones, repo, commit, CHECKOUTS / repo.replace("/", "+") / commit)
    done = subprocess.run(command + folders, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    if not done.stdout:
        sys.exit(f"no report for {repo}: {done.stderr.decode().strip()}")
    report = json.loads(done.stdout)
    if args.ast_grep:
        sites = {Site(match["ruleId"], match["file"], match["range"]["start"]["line"] + 1) for match in report}
        return [[site] for site in sorted(sites) if not rules or site.rule in rules]
    found = [[Site(it["rule"], at["path"], at["line"]) for at in [it, *it["related"]]] for it in report["findings"]]
    return [places for places in found if any(PurePosixPath(places[0].path).is_relative_to(it) for it in folders)]


def labels(args: argparse.Namespace) -> None:
    rules, every_label = args.rules or CORE_RULES, rows("labels.tsv")
    counts: Counter[str | tuple[str, str]] = Counter()

    def record(verdict: str, repo: str, site: Site) -> None:
        counts[verdict] += 1
        counts[verdict, site.rule] += 1
        if verdict != "found":
            print(f"{verdict:7}{repo} {site.path}:{site.line} {site.rule}")

    for repo in rows("repos.tsv"):
        name = repo["repo"]
        own = [(labelled(it), it["verdict"]) for it in every_label if it["repo"] == name and it["rule"] in rules]
        found = findings(args, name, repo["commit"], repo["scope"], rules)
        for site in (site for site, verdict in own if verdict == "yes"):
            record("found" if any(points_at(places, site) for places in found) else "missed", name, site)
        for places in found:
            verdicts = {verdict for site, verdict in own if points_at(places, site)}
            if verdicts == {"no"} or (not verdicts and places[0].rule in CORE_RULES):
                record("false", name, places[0])
    for rule in rules:
        print(f"{rule:26}", *(f"{verdict} {counts[verdict, rule]:3}" for verdict in ("found", "missed", "false")))
    precision, recall = (counts["found"] / max(1, counts["found"] + counts[wrong]) for wrong in ("false", "missed"))
    print(f"precision {precision:.2f}, recall {recall:.2f}, on {counts['found'] + counts['missed']} sites")


def fixes(args: argparse.Namespace) -> None:
    bugs, right = [row for row in rows("fixes.tsv") if not args.rules or row["rule"] in args.rules], 0
    for row in bugs:
        bug = labelled(row)
        before, after = (findings(args, row["repo"], row[it], row["scope"], [bug.rule]) for it in ("before", "after"))
        is_found = any(points_at(places, bug) for places in before)
        stays = row["gone_after"] == "yes" and any(places[0].path == bug.path for places in after)
        if is_found and not stays:
            right += 1
        else:
            print("stays " if is_found else "missed", bug.rule, row["url"])
    print(f"{right} of {len(bugs)} real bugs right")


def noise(args: argparse.Namespace) -> None:
    counts: Counter[str] = Counter()
    for repo in rows("repos.tsv"):
        for site, *_ in findings(args, repo["repo"], repo["commit"], repo["scope"], args.rules):
            counts[site.rule] += 1
            print(f"{repo['repo']} {site.path}:{site.line} {site.rule}")
    print(", ".join(f"{rule} {count}" for rule, count in counts.most_common()))


def repos(_: argparse.Namespace) -> None:
    print(*sorted({row["repo"] for row in rows("repos.tsv") + rows("fixes.tsv") + rows("speed.tsv")}), sep="\n")


def main() -> None:
    modes = {mode.__name__: mode for mode in (labels, fixes, noise, repos)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--clones", type=Path)
    parser.add_argument(
        "--bin", type=lambda path: Path(path).resolve(), default=HERE.parent / "target/release/serialcheck"
    )
    parser.add_argument("--ast-grep", action="store_true", help="score the ast-grep rules instead")
    parser.add_argument("--rules", type=lambda names: names.split(","), default=[])
    args = parser.parse_args()
    if args.mode != "repos" and not args.clones:
        parser.error(f"{args.mode} needs --clones")
    if args.mode != "repos" and not args.ast_grep and not args.bin.is_file():
        parser.error(f"{args.bin} is missing: run `cargo build --release`")
    modes[args.mode](args)


if __name__ == "__main__":
    main()
