// Opens a report in chromium, and drives it over the DevTools pipe with real key presses.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { pathToFileURL } from "node:url";
import { Driver } from "./html_driver.mjs";

const FLAGS = [
  "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
  "--disable-component-update", "--disable-sync", "--remote-debugging-pipe",
  "--hide-scrollbars", // one that appears would redraw the charts under a test's keyboard focus
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

export class Browser extends Driver {
  #waiting = new Map();
  #lastId = 0;
  #session;
  problems = []; // exceptions, console errors and dialogs
  requests = [];

  async start() {
    this.profile = mkdtempSync(`${tmpdir()}/profile-`);
    this.child = spawn("chromium", [...FLAGS, `--user-data-dir=${this.profile}`, "about:blank"],
      { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
    let log = "";
    let partial = "";
    this.child.stderr.on("data", (text) => (log += text));
    this.closed = once(this.child, "close").then(() => {
      for (const { reject } of this.#waiting.values()) reject(new Error(`chromium ended: ${log}`));
    });
    this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (partial + text).split("\0");
      partial = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });

    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.#session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    return this;
  }

  #receive({ id, method, params, result, error }) {
    const waiter = this.#waiting.get(id ?? method);
    this.#waiting.delete(id ?? method);
    if (error) waiter.reject(new Error(error.message));
    else waiter?.resolve(result);
    if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
    if (["Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"].includes(method)) {
      this.problems.push(JSON.stringify(params));
    }
  }

  #wait(key) {
    return new Promise((resolve, reject) => this.#waiting.set(key, { resolve, reject }));
  }

  send(method, params = {}) {
    const id = ++this.#lastId;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return this.#wait(id);
  }

  async open(file, { scheme = "light", width = 1280, height = 900, hash = "" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    this.problems = [];
    this.requests = [];
    // An address that differs only after the # would not load the page again.
    const url = `${pathToFileURL(file).href}?${this.#lastId}${hash}`;
    await Promise.all([this.#wait("Page.loadEventFired"), this.send("Page.navigate", { url })]);
    // On a busy machine that event may have been the blank page's.
    await this.run(() => document.readyState === "complete" || new Promise((loaded) => addEventListener("load", () => loaded())));
  }

  // Runs a function in the page.
  async run(action, ...args) {
    const expression = `(${action})(...${JSON.stringify(args)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  complaints() {
    return [...this.problems, ...this.requests.filter((url) => !url.startsWith("file:"))];
  }

  async sweep(from, to, y) {
    for (const [type, x] of [["mouseMoved", from], ["mousePressed", from], ["mouseMoved", to], ["mouseReleased", to]]) {
      await this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
    }
  }

  async tap(x, y) {
    await this.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
    await this.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }

  focused() {
    return this.run(() => document.activeElement.textContent);
  }

  focus(selector, text = "") {
    return this.run((all, end) => [...document.querySelectorAll(all)].find((e) => e.textContent.endsWith(end)).focus(), selector, text);
  }

  async press(...keys) {
    for (const key of keys) {
      const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", text: key === "Enter" ? "\r" : "", ...event });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }
  }

  async activate(selector, text) {
    await this.focus(selector, text);
    await this.press("Enter");
  }

  async type(selector, text) {
    await this.focus(selector);
    await this.send("Input.insertText", { text });
  }

  async screenshot(file) {
    writeFileSync(file, (await this.send("Page.captureScreenshot")).data, "base64");
  }

  async stop() {
    this.#session = undefined;
    await this.send("Browser.close").catch(() => {});
    await this.closed;
    rmSync(this.profile, { recursive: true, force: true, maxRetries: 5 });
  }
}
