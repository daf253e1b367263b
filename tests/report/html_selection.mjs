// Selections in Chromium, on the pages that html.bats has written to the working directory.
import assert from "node:assert/strict";
import { Browser } from "./html_browser.mjs";
import { runChecks } from "./html_driver.mjs";
import { assertTime, mainPath, report } from "./html_main_path.mjs";

const page = await new Browser().start();
const KEYS = "#table-body button";
const here = process.cwd();

await runChecks(page, {
  ...mainPath(page),

  async "the cause of a failure comes first, and leads to its file"() {
    await page.open("failure.html");
    assert.equal((await page.texts("#diagnosis h3"))[0], report("failure").diagnosis[0].why);
    await page.click("#diagnosis button", "absent.conf");
    assert.deepEqual(await page.texts("#behind-error .name"), ["ENOENT"]);
  },

  async "a blocked thread comes first, and leads to its file"() {
    const [{ pid, call, dur }] = report("hang").blocked;
    await page.open("hang.html");
    assert.ok((await page.text("#diagnosis h3")).startsWith(`head (pid ${pid}) in ${call}`));
    assertTime(await page.text("#diagnosis .note"), dur);
    await page.click("#diagnosis button", "silent");
    assert.match(await page.text("#chips"), /^File .*silent/);
  },

  async "every selection adds up to its row of the JSON report"() {
    await page.open("stall.html");
    for (const by of ["file", "dir", "fstype", "site", "call", "process", "thread", "program"]) {
      for (const { key, calls, errors, time, max } of report(`stall-${by}`).rows.slice(0, 3)) {
        await page.run((hash) => new Promise((done) => {
          addEventListener("hashchange", () => done(), { once: true });
          location.hash = hash;
        }), String(new URLSearchParams({ [by]: key })));
        const sum = await page.text("#behind-sum");
        assert.match(sum.replaceAll(",", ""), new RegExp(`^${calls} calls? in .* ${errors} failed`), `${by} ${key}`);
        assertTime(sum, time);
        assertTime((await page.text("#latency-chart .readout")).split("max")[1], max);
        assert.ok((await page.text("#flame-readout")).replaceAll(",", "").startsWith(`all: ${calls} call`));
      }
    }
  },

  async "a copy, a peer and a process of the waterfall can be chosen"() {
    await page.open("stall.html", { hash: `#file=${here}/copy` });
    assert.match(await page.text("#behind-sum"), /0 B read, 1000 B written/);
    await page.open("stall.html", { hash: "#by=peer" });
    await page.click(KEYS, report("stall-peer").rows.find((row) => row.bytes_read === 4).key);
    assert.match(await page.text("#behind-sum"), /4 B read, 4 B written/);

    const [parent, child] = report("stall-file").tree;
    await page.open("stall.html");
    const lifetimes = await page.texts("#waterfall li > span");
    assertTime(lifetimes[0], parent.dur);
    assertTime(lifetimes[1], child.dur);
    assert.match(lifetimes[0], /exit 3/);
    await page.click("#waterfall li:last-child button");
    assert.match(await page.text("#chips"), new RegExp(`^Process ${child.pid} `));
    assert.equal((await page.texts("#waterfall li")).length, 1);
  },

  async "an address that names nothing shows no calls, and can be cleared"() {
    await page.open("stall.html", { hash: "#file=/nowhere&time=9-x&finding=99&by=constructor&__proto__=1" });
    assert.match(await page.text("#behind-sum"), /^0 calls/);
    await page.click("#chips button");
    assert.equal((await page.texts("#behind[hidden]")).length, 1);
  },

  async "a narrow window keeps names and axis titles in view, and a tap reads a chart"() {
    await page.open("stall.html", { width: 360, height: 700 });
    assert.deepEqual(await page.run(() => [...document.querySelectorAll("svg text")].filter((text) => {
      const [own, chart] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
      return own.left < chart.left - 1.5 || own.right > chart.right + 1 || own.top < chart.top - 1 || own.bottom > chart.bottom + 1;
    }).map((text) => text.textContent)), []);
    await page.run(() => (document.getElementById("table-box").scrollLeft = 1000));
    const name = await page.place(KEYS);
    assert.ok(name.left > 0 && name.right < 250 && name.width > 100);
    const { x, y } = await page.place("#throughput-chart svg");
    await page.tap(x + 180, y + 100);
    assert.match(await page.text("#throughput-chart .readout"), /^At /);
  },

  async "search finds every file of a large trace, and draws few rows however many are open"() {
    await page.open("many.html");
    assert.match(await page.text("#table-note"), /^12 of 20,000 rows/);
    assert.match(await page.text("#offsets-note"), /busy files of 20,000/);
    assert.match(await page.text("#flame-note"), /narrowest frames did not fit.*under \[other stacks\]/);
    assert.equal((await page.texts(KEYS))[0], "/data/hot");
    assert.ok((await page.texts("#offsets-file option")).includes("/data/hot"));
    await page.activate("#more-rows");
    assert.match(await page.text("#table-note"), /^20,000 of 20,000 rows/);
    await page.activate("#table-head button", "File");
    await page.run(() => new Promise((done) => {
      const box = document.getElementById("table-box");
      box.addEventListener("scroll", () => done(), { once: true });
      box.scrollTop = box.scrollHeight;
    }));
    const last = await page.texts(KEYS);
    assert.ok(last.length < 100 && last.at(-1) === "/data/hot");

    const { key, calls, time } = report("many").rows.at(-1);
    await page.type("#table-search", key);
    assert.equal((await page.table())[key].Calls, String(calls));
    assertTime((await page.table())[key].Time, time);
    await page.click(KEYS, key);
    assert.match(await page.text("#behind"), new RegExp(`^\\s*Selection\\s*${calls} calls|of its ${calls} calls are counted`));
  },
});
