// Gives serialcheck's diagrams to the real mermaid: each must parse and draw, and every name must come out as text.
// Usage: npm ci --prefix tests/mermaid && node tests/mermaid/check.mjs target/debug/serialcheck
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("<body></body>", { pretendToBeVisual: true });
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
// jsdom lays nothing out, and the sizes do not matter here.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 100, height: 20 });
window.SVGElement.prototype.getComputedTextLength = () => 100;
window.HTMLCanvasElement.prototype.getContext = () => null;
const { default: mermaid } = await import("mermaid");
mermaid.initialize({ startOnLoad: false });

const binary = resolve(process.argv[2]);
const list = (format, cwd) =>
  execFileSync(binary, ["--no-config", "--list-stores", "--format", format], { cwd, encoding: "utf8", maxBuffer: 1 << 26 });

async function check(folder, least) {
  const { stores } = JSON.parse(list("json", folder));
  assert.ok(stores.length >= least, `too few stores in ${folder}`);
  const { svg } = await mermaid.render("diagram", list("mermaid", folder));
  const drawn = JSDOM.fragment(svg);
  assert.equal(drawn.querySelector("img, a, b, i, em, strong, code, math, script"), null, "a name became markup");
  const labels = [...drawn.querySelectorAll("text, foreignObject")].map((label) => label.textContent).join("\n");
  for (const store of stores) {
    const sites = [...store.puts, ...store.takes, ...store.waits];
    for (const name of [store.name, store.path, ...sites.map((site) => site.function)]) {
      assert.ok(labels.includes(name), `${name} is not in:\n${labels}`);
    }
  }
  return stores.length;
}

const code = (type, caller, dispatcher) => `
struct ${type} { _waiters_: VecDeque<oneshot::Sender<u8>> }
impl ${type} {
    async fn ${caller}(&mut self) {
        let (tx, rx) = oneshot::channel();
        self._waiters_.push_back(tx);
        rx.await;
    }
    fn ${dispatcher}(&mut self, reply: u8) { if let Some(tx) = self._waiters_.pop_front() { tx.send(reply); } }
}`;
const AWKWARD = [
  ['a"] --> b["c', "end", "graph", "subgraph"],
  ["<img src=x> <b>&amp; #35;", "__Bold__", "__strong__", "_em_"],
  ["`code` **strong** [a](b) $$x$$", "한글", "style", "classDef"],
  ["%%{init: {}}%% fa:fa-car \\n", "click", "call", "href"],
  ["direction TB style x:#f00;", "o", "x", "linkStyle"],
];

await assert.rejects(mermaid.parse('flowchart LR\n    a["b"c"]'), "the parser must be able to refuse");
const scratch = mkdtempSync(join(tmpdir(), "serialcheck-mermaid-"));
try {
  for (const folder of ["empty", "awkward"]) mkdirSync(join(scratch, folder));
  writeFileSync(join(scratch, "empty", "a.rs"), "fn main() {}");
  for (const [file, ...names] of AWKWARD) writeFileSync(join(scratch, "awkward", `${file}.rs`), code(...names));
  const fixtures = fileURLToPath(new URL("../../fixtures/stale-waiter", import.meta.url));
  let stores = await check(join(scratch, "empty"), 0);
  stores += await check(join(scratch, "awkward"), AWKWARD.length);
  stores += await check(fixtures, 5);
  console.log(`mermaid drew ${stores} stores`);
} finally {
  rmSync(scratch, { recursive: true });
}
