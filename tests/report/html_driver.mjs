// What tests do in any browser. A subclass has open(), run(), and sweep() for the pointer.
import assert from "node:assert/strict";

export class Driver {
  texts(selector) {
    return this.run((all) => [...document.querySelectorAll(all)].map((element) => element.textContent), selector);
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  // The place in the window of the first match whose text ends so, after scrolling to it.
  place(selector, text = "") {
    return this.run((all, end) => {
      const element = [...document.querySelectorAll(all)].find((each) => each.textContent.endsWith(end));
      if (!element) throw new Error(`no ${all} ends with ${end}`);
      element.scrollIntoView({ block: "center" });
      return element.getBoundingClientRect().toJSON();
    }, selector, text);
  }

  async click(selector, text) {
    const { x, y, width, height } = await this.place(selector, text);
    await this.sweep(Math.round(x + width / 2), Math.round(x + width / 2), Math.round(y + height / 2));
  }

  back() {
    return this.run(() => new Promise((done) => {
      addEventListener("popstate", () => done(), { once: true });
      history.back();
    }));
  }

  // The rows that are drawn, by name, each with its cells by heading.
  table() {
    return this.run(() => {
      const headings = [...document.querySelectorAll("#table-head th")].map((cell) => cell.textContent);
      return Object.fromEntries([...document.querySelectorAll("#table-body tr")].map((row) => [
        row.querySelector(".name").textContent,
        Object.fromEntries([...row.children].map((cell, i) => [headings[i], cell.textContent])),
      ]));
    });
  }
}

// Runs each check, and goes on after one that fails.
export async function runChecks(page, checks) {
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check();
      assert.deepEqual(await page.complaints(), []);
      console.log(`passed: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}\n${(await page.complaints()).join("\n")}`);
      process.exitCode = 1;
    }
  }
  await page.stop();
}
