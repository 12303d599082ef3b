#!/usr/bin/env python3
"""Time generated programs of several shapes, each beside one that is ten times its size.

Each holds faults that must be reported at both sizes, so that giving up early does not pass for speed. The exit status
is 1 if a goal is missed.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import timing
from timing import Command, verdict

Files = dict[str, str]

STORE = """\
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

pub struct Client {
    pub pending: Mutex<HashMap<u64, oneshot::Sender<u64>>>,
    pub wire: mpsc::UnboundedSender<(u64, u64)>,
}
"""

EXCHANGE = """\
    let (tx, rx) = oneshot::channel();
    client.pending.lock().unwrap().insert(id, tx);
    client.wire.send((id, {n})).ok()?;
    let reply = timeout(Duration::from_secs(5), rx).await;
"""
WITHDRAWAL = "    client.pending.lock().unwrap().remove(&id);\n"

HANDLER = """
pub fn on_reply_{n}(client: &Client, id: u64, reply: u64) {{
    if let Some(tx) = client.pending.lock().unwrap().remove(&id) {{
        let _ = tx.send(reply + {n});
    }}
}}
"""


def caller(n: int, steps: str) -> str:
    return f"\npub async fn call_{n}(client: &Client, mut id: u64) -> Option<u64> {{\n{steps}    reply.ok()?.ok()\n}}\n"


def site(n: int, last: int) -> str:
    """A timed caller and a handler. The last caller leaves its entry behind."""
    return caller(n, EXCHANGE.format(n=n) + ("" if n == last else WITHDRAWAL)) + HANDLER.format(n=n)


def package(name: str, root: str, dependencies: str = "") -> Files:
    manifest = f'[package]\nname = "{name}"\nversion = "0.0.0"\nedition = "2021"\n\n[dependencies]\n{dependencies}'
    return {f"{name}/Cargo.toml": manifest, f"{name}/src/lib.rs": root}


def workspace(members: list[Files]) -> Files:
    files = {path: text for member in members for path, text in member.items()}
    names = [path.removesuffix("/Cargo.toml") for path in files if path.endswith("/Cargo.toml")]
    return {"Cargo.toml": f'[workspace]\nresolver = "2"\nmembers = {json.dumps(names)}\n', **files}


def sites_of_one_store(count: int) -> Files:
    return package("client", STORE + "".join(site(n, count - 1) for n in range(count)))


def length_of_one_function(count: int) -> Files:
    onward = "    id = match reply {\n        Ok(Ok(next)) => next,\n        _ => return None,\n    };\n"
    steps = "".join(EXCHANGE.format(n=n) + WITHDRAWAL + onward for n in range(count)) + EXCHANGE.format(n=count)
    return package("client", STORE + caller(0, steps) + HANDLER.format(n=0))


def members_in_a_chain(count: int) -> Files:
    """Each has a store of its own, under the same name, and calls the member before it."""
    code = STORE + "".join(site(each, 19) for each in range(20))
    members = [package("m0", code)]
    for n in range(1, count):
        relay = f"\npub async fn relay(client: &m{n - 1}::Client) {{\n    m{n - 1}::call_0(client, {n}).await;\n}}\n"
        members.append(package(f"m{n}", code + relay, f'm{n - 1} = {{ path = "../m{n - 1}" }}\n'))
    return workspace(members)


def members_around_one_store(count: int) -> Files:
    members = [package("link", STORE + HANDLER.format(n=0))]
    for n in range(count):
        imports = STORE[: STORE.index("pub struct")] + "use link::Client;\n"
        code = imports + "".join(site(each, 19 if n == count - 1 else -1) for each in range(20))
        members.append(package(f"m{n}", code, 'link = { path = "../link" }\n'))
    return workspace(members)


def fixtures() -> str:
    """All in one file. They are far denser in stores, timers and findings than real code."""
    texts = (path.read_text(encoding="utf-8") for path in sorted((timing.ROOT / "fixtures").glob("*/*.rs")))
    return re.sub(r"//~.*", "", "".join(f"mod m{n} {{\n{text}}}\n" for n, text in enumerate(texts)))


def code_in_many_crates(count: int) -> Files:
    return workspace([package(f"part{n}", fixtures()) for n in range(count)])


def code_in_one_crate(count: int) -> Files:
    modules = {f"whole/src/part{n}.rs": fixtures() for n in range(count)}
    return package("whole", "".join(f"mod part{n};\n" for n in range(count))) | modules


def code_in_one_file(count: int) -> Files:
    return package("whole", "".join(f"mod part{n} {{\n{fixtures()}}}\n" for n in range(count)))


class Shape(NamedTuple):
    generate: Callable[[int], Files]
    # Large enough that starting the process is a small part of the smaller run.
    size: int
    most_cpu: int


SHAPES = {
    "sites": Shape(sites_of_one_store, 500, 14),
    "length": Shape(length_of_one_function, 500, 14),
    "chain": Shape(members_in_a_chain, 20, 12),
    "hub": Shape(members_around_one_store, 20, 14),
    "crates": Shape(code_in_many_crates, 3, 12),
    "crate": Shape(code_in_one_crate, 3, 12),
    "file": Shape(code_in_one_file, 3, 12),
}


def measure(ours: Command, shape: Shape, scratch: Path, args: argparse.Namespace) -> bool:
    print(shape.generate.__name__.replace("_", " "))
    size = max(1, round(shape.size * args.scale))
    commands, stale = {}, []
    for count in (size, 10 * size):
        files, folder = shape.generate(count), scratch / str(count)
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        lines = sum(text.count("\n") for path, text in files.items() if path.endswith(".rs"))
        command = commands[f"{count}, in {lines} lines"] = [*ours, str(folder)]
        report = json.loads(timing.report(command))
        stale.append(0 if report["errors"] else sum(it["rule"] == "stale-waiter" for it in report["findings"]))
    small, large = timing.interleave(commands, args.runs).values()
    cpu, text = timing.cpu_ratio(large, small)
    growth = timing.median(timing.ratios(large, small))
    busy = timing.median(large).cpu / timing.median(large).wall
    print(f"       wall x{growth.wall:.1f}, memory x{growth.mebibytes:.1f}, cores kept busy: {busy:.2f}")
    is_understood = verdict(stale[1] >= stale[0] > 0, f"stale waiters found, with no errors: {stale[0]} and {stale[1]}")
    return verdict(cpu <= shape.most_cpu, f"CPU x{text}, goal {shape.most_cpu} or less") and is_understood


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)}; default: all")
    timing.add_options(parser)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the programs here, to profile them")
    args = parser.parse_args()
    if unknown := set(args.shapes) - set(SHAPES):
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    ours = timing.serialcheck(args)
    with tempfile.TemporaryDirectory() as scratch:
        results = [measure(ours, SHAPES[it], Path(args.keep or scratch, it), args) for it in args.shapes or SHAPES]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
