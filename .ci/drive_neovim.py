#!/usr/bin/env python3
"""Use the serialcheck on the PATH from a headless Neovim, with the set-up in docs/editors.md as it is written."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pynvim

DOCS = Path(__file__).resolve().parent.parent / "docs/editors.md"
# Only a hang takes this long.
PATIENCE_SECONDS = 120

SOURCE = """\
pub struct Client {
    waiters: VecDeque<oneshot::Sender<String>>,
}

impl Client {
    pub fn on_reply(&mut self, reply: String) {
        /* 🦀 */ if let Some(waiter) = self.waiters.pop_front() {
            let _ = waiter.send(reply);
        }
    }
}
"""


def wait_for(what: str, has_happened: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        if time.monotonic() > deadline:
            sys.exit(f"Neovim never showed {what}")
        time.sleep(0.05)
    print(f"saw {what}")


def edit(nvim: pynvim.Nvim, project: Path) -> None:
    def underlined() -> dict[str, str]:
        """Each diagnostic's text, by its rule."""
        lines = nvim.current.buffer
        diagnostics = nvim.lua.vim.diagnostic.get(0)
        return {it.get("code"): lines[it["lnum"]].encode()[it["col"] : it["end_col"]].decode() for it in diagnostics}

    def shown() -> str:
        return "\n".join(line for window in nvim.windows for line in window.buffer[:])

    nvim.command("edit src/lib.rs")
    wait_for("the finding, in its place", lambda: underlined() == {"positional-reply": "pop_front"})

    nvim.current.window.cursor = (2, 4)
    nvim.input("K")
    wait_for("the hover", lambda: "Client.waiters" in shown())

    nvim.command("7")
    nvim.exec_lua("vim.lsp.buf.code_action { apply = true, filter = function(it) return it.title:find('here') end }")
    wait_for("the directive that lacks a reason", lambda: "invalid-directive" in underlined())

    nvim.command("%s/<why>/the server answers in order/")
    wait_for("no finding in the unsaved buffer", lambda: underlined() == {})

    nvim.command("g/serialcheck:/d")
    wait_for("the finding again", lambda: list(underlined()) == ["positional-reply"])

    (project / "serialcheck.toml").write_text('ignore = ["positional-reply"]\n')
    wait_for("no finding under the new config", lambda: underlined() == {})


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, setup = Path(scratch, "한글 project"), Path(scratch, "init.lua")
        setup.write_text(DOCS.read_text(encoding="utf-8").split("```lua\n")[1].split("```")[0])
        (project / "src").mkdir(parents=True)
        (project / "Cargo.toml").write_text('[package]\nname = "demo"\n')
        (project / "src/lib.rs").write_text(SOURCE, encoding="utf-8", newline="\r\n")
        os.chdir(project)
        os.environ.update({f"XDG_{kind}_HOME": scratch for kind in ("CONFIG", "DATA", "STATE", "CACHE")})
        nvim = pynvim.attach("child", argv=["nvim", "--embed", "--headless", "-n", "-u", str(setup)])
        try:
            edit(nvim, project)
        finally:
            # It leaves before it can answer.
            with contextlib.suppress(EOFError):
                nvim.quit()


if __name__ == "__main__":
    main()
