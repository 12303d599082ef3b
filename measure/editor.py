#!/usr/bin/env python3
"""Time the language server's answer to one edit against a cold check, and watch its memory over many edits.

Each edit adds a faulty store to the end of FILE's buffer, or takes it away, and is over when the diagnostics say so.
Nothing is written to the workspace. Needs Linux, for /proc. The exit status is 1 if a goal is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import timing
from timing import Command, Cost, verdict

MOST_OF_A_COLD_CHECK = 1 / 3
MOST_GROWTH = 1.1
# The edits are taken in this many parts, with cold checks between them, so that both meet the same load.
PARTS = 10

STORE = """
pub struct Edit{number} {{
    waiters: std::collections::VecDeque<tokio::sync::oneshot::Sender<String>>,
}}

impl Edit{number} {{
    pub fn on_reply(&mut self, reply: String) {{
        if let Some(waiter) = self.waiters.pop_front() {{
            let _ = waiter.send(reply);
        }}
    }}
}}
"""


class Server:
    def __init__(self, command: Command, folder: Path) -> None:
        self.process = subprocess.Popen([*command, "--lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send("initialize", {"capabilities": {}, "rootUri": folder.as_uri()}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:  # noqa: ANN401
        assert self.process.stdout
        header = self.process.stdout.readline() or sys.exit("the server has stopped")
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(int(header.split(b":")[1])))

    def messages_for(self, version: int) -> list[str]:
        """Waits for the diagnostics of that version of the one open buffer."""
        while (params := self.receive().get("params", {})).get("version") != version:
            pass
        return [diagnostic["message"] for diagnostic in params["diagnostics"]]

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def resident_mib(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def edit(server: Server, uri: str, text: str, number: int) -> Cost:
    is_faulty = number % 2 == 1
    changed = text + (STORE.format(number=number) if is_faulty else f"// edit {number}\n")
    cpu, start = server.cpu_seconds(), time.perf_counter()
    document = {"uri": uri, "version": number}
    server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": changed}]})
    messages = server.messages_for(number)
    cost = Cost(wall=time.perf_counter() - start, cpu=server.cpu_seconds() - cpu, mebibytes=server.resident_mib())
    if any("`waiters`" in message or "Edit" in message for message in messages) != is_faulty:
        sys.exit(f"edit {number} gave {messages}; choose a file of production code with no findings")
    return cost


def measure(cold_check: Command, folder: Path, file: Path, args: argparse.Namespace) -> bool:
    lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.rs") if path.is_file())
    text, uri = file.read_text(encoding="utf-8"), file.as_uri()
    server = Server([cold_check[0], "--no-config", "--select", args.select], folder)
    document = {"uri": uri, "languageId": "rust", "version": 0, "text": text}
    server.send("textDocument/didOpen", {"textDocument": document})
    server.messages_for(0)
    edits, cold, each = [], [], args.edits // PARTS
    for part in range(PARTS):
        edits.append(timing.median([edit(server, uri, text, part * each + it + 1) for it in range(each)]))
        cold.append(timing.median([timing.run_once([*cold_check, str(folder)]) for _ in range(args.runs)]))
    server.process.kill()

    print(f"{folder}: {lines} lines, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print(f"  {'':16}{'CPU s':>8}{'wall s':>8}{'MiB':>7}")
    for name, cost in (("cold check", timing.median(cold)), ("one edit", timing.median(edits))):
        print(f"  {name:16}{cost.cpu:8.3f}{cost.wall:8.3f}{cost.mebibytes:7.0f}")
    share = timing.median(timing.ratios(edits, cold))
    memory = " ".join(f"{it.mebibytes:.0f}" for it in edits)
    goals = [
        verdict(share.wall <= MOST_OF_A_COLD_CHECK, f"edit over cold: {share.wall:.2f} ({share.cpu:.2f} of its CPU)"),
        # In the first part, the allocator is still settling.
        verdict(edits[-1].mebibytes <= edits[1].mebibytes * MOST_GROWTH, f"MiB over {each * PARTS} edits: {memory}"),
    ]
    return all(goals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a workspace")
    parser.add_argument("file", type=Path, help="the file to edit, from that folder")
    parser.add_argument("--edits", type=int, default=1000)
    timing.add_options(parser)
    args = parser.parse_args()
    if args.edits < PARTS or args.runs < 1:
        parser.error(f"there must be at least {PARTS} edits and one run")
    file = args.folder / args.file
    if not file.is_file():
        parser.error(f"{file} is not a file")
    sys.exit(0 if measure(timing.serialcheck(args), args.folder.resolve(), file.resolve(), args) else 1)


if __name__ == "__main__":
    main()
