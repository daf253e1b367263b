// The main path, in any browser: from the first screen to what lies behind a figure. The page is
// of html_stall.py, and the figures are those of the JSON reports that html.bats put beside it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const here = process.cwd();
export const report = (name) => JSON.parse(readFileSync(`${name}.json`, "utf8"));
const count = (text) => Number(text.replaceAll(",", ""));
const callsByKey = (table) => Object.fromEntries(Object.entries(table).map(([key, row]) => [key, count(row.Calls)]));
const expectedCalls = (name) => Object.fromEntries(report(name).rows.map(({ key, calls }) => [key, calls]));

// The page shows three digits.
export function assertTime(text, expected) {
  const [, number, unit] = /([\d.]+) (ns|µs|ms|s)\b/.exec(text);
  const shown = number * { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[unit];
  assert.ok(Math.abs(shown - expected) <= expected * 0.006, `${text} is not ${expected} ns`);
}

export const mainPath = (page) => ({
  async "the first screen has the status, the verdict, the account and start-up"() {
    const { verdict, account, totals } = report("stall-file");
    await page.open("stall.html");
    assert.equal(await page.text("#status"), "exit status 3");
    assert.equal(await page.text("#verdict"), verdict);
    assertTime((await page.texts("#account-parts > span")).find((text) => text.includes("locks")), account.lock);
    assertTime((await page.texts("#totals .card")).find((text) => text.startsWith("Start-up")).replace(/s(?=\d)/, "s "), totals.startup.time);
  },

  async "dragging over a stall shows its files and calls, and Back undoes it"() {
    const { totals, rows } = report("stall-call");
    const { ts, dur } = report("stall-wait");
    await page.open("stall.html");
    await page.place("#throughput-chart svg");
    const { x, y, width, height } = await page.run(() => document.querySelector("#throughput-chart .axis").getBoundingClientRect().toJSON());
    const at = (time) => Math.round(x + (width * time) / totals.wall);
    const middle = Math.round(y + height - 50);

    await page.sweep(at(ts + dur / 2), at(ts + dur / 2), middle);
    assert.match(await page.text("#throughput-chart .readout"), /files (9\d\d ms|1(\.\d+)? s)\/s/);
    assert.deepEqual(await page.texts("#chips button"), []);
    await page.sweep(at(ts + dur * 0.4), at(ts + dur * 0.7), middle);
    assert.match(await page.text("#chips"), /^Time .* to /);
    assert.equal((await page.texts("#behind-file .name"))[0], `${here}/db.lock`);
    assert.equal((await page.texts("#behind-call .name"))[0], "flock");
    assert.ok(!(`${here}/a.log` in await page.table()));
    assert.ok(!(await page.texts("#flame-graph button")).includes("write_logs"));
    await page.click("#table-choice button", "Call");
    assert.equal((await page.table()).flock.Calls, "1");
    assert.ok(rows.find(({ key }) => key === "flock").calls > 1);

    await page.back();
    await page.back();
    assert.deepEqual(await page.texts("#chips button"), []);
    assert.ok(`${here}/a.log` in await page.table());
  },

  async "a file leads to its calls, errors and sites, and has no other file's plot"() {
    await page.open("stall.html");
    await page.click("#table-body button", "app.conf");
    assert.equal(await page.run(() => new URLSearchParams(location.hash.slice(1)).get("file")), `${here}/app.conf`);
    assert.match(await page.text("#offsets-chart"), /^There is no plot/);
    await page.click("#table-choice button", "Call");
    assert.deepEqual(callsByKey(await page.table()), expectedCalls("conf-call"));
    await page.click("#table-choice button", "Site");
    const sites = await page.table();
    assert.deepEqual(callsByKey(sites), expectedCalls("conf-site"));
    for (const { key, time, max } of report("conf-site").rows) {
      assertTime(sites[key].Time, time);
      assertTime(sites[key].Max, max);
    }
    await page.click("#table-choice button", "Error");
    assert.deepEqual(callsByKey(await page.table()), { ENOENT: 5, EEXIST: 2 });
    await page.click("#chips button");
    assert.deepEqual(callsByKey(await page.table()), report("stall-file").totals.errnos);
  },

  async "a finding leads to all its files, its site and its frame"() {
    const logs = ["a.log", "b.log", "c.log"].map((name) => `${here}/${name}`);
    await page.open("stall.html");
    await page.click(".finding button", "2 others");
    assert.match(await page.text("#chips"), /3 files of small-writes/);
    assert.deepEqual(Object.keys(await page.table()).sort(), logs);
    await page.click(".finding button", "html_stall.py:12)");
    assert.match(await page.text("#chips"), /^Site write_logs/);
    assert.deepEqual(callsByKey(await page.table()), Object.fromEntries(logs.map((log) => [log, 1500])));
    await page.run(() => [...document.querySelectorAll(".finding")].find(({ textContent }) => textContent.includes("small-writes"))
      .querySelector("button.chip").click());
    assert.deepEqual(await page.run(() => {
      const { top, bottom } = document.activeElement.getBoundingClientRect();
      return [document.activeElement.textContent, document.activeElement.className, top > 0 && bottom <= innerHeight + 1];
    }), ["write_logs", "match", true]);
  },
});
