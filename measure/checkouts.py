#!/usr/bin/env python3
"""Export the public code that speed.py is run on, at the commits that a table in corpus/ pins.

CLONES is a folder of git clones named owner+name. Their code is only read, never built.
"""

import argparse
import csv
import shutil
import subprocess
import sys
from pathlib import Path

Row = dict[str, str]
TABLES = ["speed", "workspaces", "unseen"]


def rows(name: str) -> list[Row]:
    with (Path(__file__).resolve().parent / "corpus" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def export(clones: Path, repo: str, commit: str, folder: Path) -> Path:
    """Write the commit's Rust files and manifests to the folder, unless it exists."""
    if folder.exists():
        return folder
    name = repo.replace("/", "+")
    clone = next((path for path in (clones / name / "repo", clones / name) if path.is_dir()), None)
    if not clone:
        sys.exit(f"{clones / name} is missing: clone {repo} there")
    git = ["git", "-C", str(clone)]
    tree = subprocess.run([*git, "ls-tree", "-rz", "--name-only", commit], capture_output=True, check=True).stdout
    paths = [path for path in tree.decode().split("\0") if path.endswith((".rs", "Cargo.toml"))]
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as blobs:
        assert blobs.stdin and blobs.stdout
        for path in paths:
            blobs.stdin.write(f"{commit}:{path}\n".encode())
            blobs.stdin.flush()
            size = blobs.stdout.readline().split()[-1]
            # A partial clone may lack its largest files.
            if size.isdigit():
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                (draft / path).write_bytes(blobs.stdout.read(int(size) + 1)[:-1])
    return draft.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path, metavar="CLONES")
    parser.add_argument("into", type=Path, metavar="FOLDER")
    parser.add_argument("--list", choices=TABLES, default="speed", help="a table in measure/corpus")
    args = parser.parse_args()
    for row in rows(f"{args.list}.tsv"):
        print(export(args.clones, row["repo"], row["commit"], args.into / row["folder"]))


if __name__ == "__main__":
    main()
