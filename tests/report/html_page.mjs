// What a person sees and does on the pages that html.bats has written to the working directory.
import assert from "node:assert/strict";
import { Browser } from "./html_browser.mjs";
import { runChecks } from "./html_driver.mjs";

const page = await new Browser().start();
const KEYS = "#table-body button";
const FRAMES = "#flame-graph button";
const here = process.cwd();

const width = (name) => page.run((all, text) =>
  [...document.querySelectorAll(all)].find((frame) => frame.title.startsWith(text))?.offsetWidth ?? 0, FRAMES, name);
const background = () => page.run(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

const checks = {
  async "findings come first and lead to their file"() {
    await page.open("journal.html");
    assert.equal((await page.texts("h2"))[0], "Findings");
    const finding = (await page.texts(".finding")).find((text) => text.includes("small-writes"));
    assert.match(finding, /2,000.*journal\.log.*log_bytes \(.*journal\.c:\d+\).*Fix./s);
    await page.activate(".finding button", "journal.log");
    assert.deepEqual(await page.texts(KEYS), [`${here}/journal.log`]);
    assert.match(await page.text("#size-chart .readout"), /Median about 1 B/);
    assert.match(await page.text("#offsets-chart .readout"), /sample of 1,024 of 2,000 transfers/);
  },

  async "tables sort by value, search and regroup"() {
    await page.open("journal.html");
    await page.activate("#table-head button", "Calls");
    assert.deepEqual((await page.texts(KEYS)).slice(0, 3), ["journal.log", "table.dat", "missing.conf"].map((name) => `${here}/${name}`));
    await page.activate("#table-head button", "Written");
    assert.equal((await page.texts(KEYS))[0], `${here}/table.dat`);
    await page.press("Enter");
    assert.equal(await page.text("[aria-sort=ascending]"), "Written");
    assert.notEqual((await page.texts(KEYS))[0], `${here}/table.dat`);
    await page.type("#table-search", "FSYNC");
    assert.deepEqual(await page.texts(KEYS), []);
    await page.activate("#table-choice button", "Call");
    assert.ok((await page.texts(KEYS)).includes("write"));
    await page.type("#table-search", "FSYNC");
    assert.deepEqual(await page.texts(KEYS), ["fsync"]);
    assert.equal((await page.texts("#table-body td"))[1], "8");
  },

  async "charts are read with the arrow keys"() {
    await page.open("journal.html");
    await page.activate(KEYS, "table.dat");
    await page.focus("#offsets-chart svg");
    await page.press("End", "ArrowLeft");
    assert.match(await page.text("#offsets-chart .readout"), /wrote 4 KiB at offset 253,952/);
    await page.focus("#size-chart svg");
    await page.press("ArrowRight");
    assert.match(await page.text("#size-chart .readout"), /From 4 KiB to under 8 KiB: 64 calls/);
    assert.match(await page.text("#throughput-chart svg"), /Time since the start.*Time in calls per second/);
    await page.focus("#throughput-chart svg");
    await page.press("Home", "Enter", "End", "Enter");
    assert.match(await page.text("#chips"), /table\.dat.*Time 0 ns to /);
    assert.match(await page.text("#behind-sum"), /^74 calls/);
  },

  async "the flame graph zooms and changes its weight"() {
    await page.open("journal.html");
    const whole = await width("all");
    assert.ok((await width("log_bytes")) > whole * 0.8);
    await page.focus(FRAMES, "log_bytes");
    await page.press("ArrowRight", "Enter");
    assert.equal(await page.focused(), "save_table");
    assert.deepEqual([await width("save_table"), await width("log_bytes")], [whole, 0]);
    await page.activate("#flame-choice button", "Time");
    assert.equal(await width("save_table"), whole);
    await page.activate("#flame-choice button", "Calls");
    await page.focus(FRAMES, "save_table");
    await page.press("ArrowUp");
    assert.equal(await page.focused(), "main");
    await page.press("Escape");
    assert.ok((await width("save_table")) < whole * 0.1);
    await page.activate("#flame-choice button", "Bytes");
    assert.ok((await width("save_table")) > whole * 0.9);
    await page.type("#flame-search", "save_");
    assert.match(await page.text("#flame-readout"), /Matches: 256 KiB/);
    await page.activate("#flame-choice button", "Calls");
    await page.activate("#flame-reset");
    await page.run(() => [...document.querySelectorAll("#flame-graph button")].find(({ title }) => title.startsWith("find_config")).click());
    await page.activate("#flame-choice button", "Bytes");
    assert.match(await page.text("#flame-graph"), /find_config$/);
  },

  async "the Tab key reaches every section"() {
    await page.open("journal.html");
    const reached = new Set();
    for (let i = 0; i < 100 && !reached.has("flame-graph"); i++) {
      await page.press("Tab");
      reached.add(await page.run(() => document.activeElement.parentElement?.closest("[id]")?.id));
    }
    for (const id of ["finding-list", "throughput-chart", "table-head", "table-body", "latency-chart", "offsets-chart", "flame-graph"]) {
      assert.ok(reached.has(id), id);
    }
  },

  async "the theme follows the system and the button"() {
    await page.open("journal.html", { scheme: "dark", width: 400 });
    assert.ok((await background()) < 50);
    await page.activate("#theme");
    assert.ok((await background()) > 200);
    assert.ok(await page.run(() => document.documentElement.scrollWidth <= innerWidth));
  },

  async "hostile names stay text"() {
    await page.open("hostile.html");
    await page.type("#table-search", here);
    await page.run(() => document.getElementById("more-rows").click());
    const keys = await page.texts(KEYS);
    for (const name of ["</script><script>alert(1)", "<img src=x onerror=alert(1)>", "<!--<script>", "\"'&amp;", "new\\nline", "new\\\\nline", "bad\\xff", "@data",
      "two␣␣spaces", "two spaces", "\\xe2\\x80\\xaetxt", "\\u{200b}txt"]) {
      assert.ok(keys.includes(`${here}/${name}`), name);
    }
    assert.match(await page.text("h1"), /<img src=x/);
    assert.ok((await page.texts(FRAMES)).includes("<img src=x>"));
    assert.deepEqual([(await page.texts("script")).length, (await page.texts("img")).length], [2, 0]);
  },

  async "requests, gaps and late JIT names are shown"() {
    await page.open("features.html");
    assert.match(await page.text("#queue:not([hidden]) .readout"), /3 requests; mean depth 2, highest 3/);
    assert.match(await page.text("#warnings"), /tracing was paused/);
    assert.equal((await page.texts(FRAMES)).filter((name) => name === "Lapp/Log;::flush").length, 1);
    await page.open("journal.html");
    assert.equal((await page.texts("#queue[hidden]")).length, 1);
  },

  async "absurd and empty traces still make a page"() {
    for (const file of ["absurd.html", "empty.html"]) {
      await page.open(file);
      assert.match(await page.text("#flame-readout"), /^all: /);
      assert.doesNotMatch(await page.run(() => document.body.innerText), /NaN|undefined|Infinity/);
      assert.deepEqual(page.problems, []);
    }
  },
};

await runChecks(page, checks);
