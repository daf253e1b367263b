// Goes the main path in Firefox, which is driven over its Marionette port on the loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { pathToFileURL } from "node:url";
import { Driver, runChecks } from "./html_driver.mjs";
import { mainPath } from "./html_main_path.mjs";

const PREFERENCES = {
  "marionette.port": 0,
  // With no names and no proxy, the browser's own services reach nothing.
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.ipc.processPrelaunch.enabled": false,
};

class Firefox extends Driver {
  #input = Buffer.alloc(0);
  #lastId = 0;

  async start() {
    this.profile = mkdtempSync(`${tmpdir()}/profile-`);
    writeFileSync(`${this.profile}/user.js`,
      Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`).join(""));
    this.child = spawn("firefox-esr", ["--headless", "--marionette", "--no-remote", "--profile", this.profile, "about:blank"], {
      stdio: ["ignore", "pipe", "inherit"],
      env: { PATH: process.env.PATH, HOME: this.profile, DBUS_SESSION_BUS_ADDRESS: "disabled:", DBUS_SYSTEM_BUS_ADDRESS: "disabled:" },
    });
    this.closed = once(this.child, "exit");
    const port = await new Promise((resolve, reject) => {
      let log = "";
      this.child.stdout.on("data", (text) => {
        const match = /Listening on port (\d+)\n/.exec((log += text));
        if (match) resolve(Number(match[1]));
      });
      this.closed.then(() => reject(new Error(`firefox ended: ${log}`)));
    });
    this.socket = connect(port, "127.0.0.1");
    this.chunks = this.socket[Symbol.asyncIterator]();
    await this.#receive();
    await this.send("WebDriver:NewSession");
    await this.send("WebDriver:SetWindowRect", { width: 1280, height: 900 });
    return this;
  }

  // A message is its length, a colon, and JSON.
  async #receive() {
    for (;;) {
      const start = this.#input.indexOf(":") + 1;
      const end = start + Number(this.#input.subarray(0, start - 1));
      if (start && this.#input.length >= end) {
        const message = JSON.parse(this.#input.subarray(start, end));
        this.#input = this.#input.subarray(end);
        return message;
      }
      this.#input = Buffer.concat([this.#input, (await this.chunks.next()).value]);
    }
  }

  async send(command, params = {}) {
    const message = JSON.stringify([0, ++this.#lastId, command, params]);
    this.socket.write(`${Buffer.byteLength(message)}:${message}`);
    const [, , error, result] = await this.#receive();
    if (error) throw new Error(error.message);
    return result?.value;
  }

  async open(file) {
    await this.send("WebDriver:Navigate", { url: "about:blank" });
    await this.send("WebDriver:Navigate", { url: pathToFileURL(file).href });
    await this.run(() => addEventListener("error", ({ message }) => (document.body.dataset.error = message)));
  }

  run(action, ...args) {
    return this.send("WebDriver:ExecuteScript", { script: `return (${action})(...arguments)`, args });
  }

  sweep(from, to, y) {
    const actions = [
      { type: "pointerMove", x: from, y }, { type: "pointerDown", button: 0 },
      { type: "pointerMove", x: to, y }, { type: "pointerUp", button: 0 },
    ];
    return this.send("WebDriver:PerformActions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  complaints() {
    return this.run(() => [document.body.dataset.error].filter(Boolean));
  }

  async stop() {
    await this.send("Marionette:Quit");
    this.socket.destroy();
    await this.closed;
    rmSync(this.profile, { recursive: true, force: true, maxRetries: 5 });
  }
}

const page = await new Firefox().start();
await runChecks(page, mainPath(page));
