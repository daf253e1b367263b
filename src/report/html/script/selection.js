// What the reader has chosen to look at. It lives in the URL, so that Back and bookmarks work.
/* exported Choice, DIMENSIONS, keyLink, nameSpans */

/** @type {Record<string, string>} what calls can be grouped and chosen by, with its label */
const DIMENSIONS = {
  file: "File", dir: "Directory", site: "Site", call: "Call", error: "Error", peer: "Peer",
  process: "Process", thread: "Thread", program: "Program", fstype: "File system", tag: "Tag",
};

/** @typedef {[from: number, to: number]} Stretch */

/** Its parts are a key for any of DIMENSIONS, a finding's files, and a stretch of time. */
class Choice {
  /** @param {ReportData} report */
  constructor(report) {
    this.report = report;
    this.params = new URLSearchParams();
    this.onChange = () => {};
  }

  /** @param {() => void} onChange */
  watch(onChange) {
    const read = () => {
      this.params = new URLSearchParams(location.hash.slice(1));
      this.onChange();
    };
    this.onChange = () => {
      this.drawChips();
      onChange();
    };
    addEventListener("popstate", read);
    read();
  }

  /** @returns {[by: string, key: string][]} */
  get keys() {
    return [...this.params].filter(([by]) => Object.hasOwn(DIMENSIONS, by));
  }

  /** @returns {Stretch | undefined} */
  get stretch() {
    const match = /^(\d{1,19})-(\d{1,19})$/.exec(this.params.get("time") ?? "");
    return match && Number(match[1]) < Number(match[2]) ? [Number(match[1]), Number(match[2])] : undefined;
  }

  /** @returns {Finding | undefined} */
  get finding() {
    const finding = this.report.findings[Number(this.params.get("finding")) - 1];
    return finding?.fileList.length ? finding : undefined;
  }

  /** The table that is open, which chooses no calls. */
  get by() {
    const by = this.params.get("by") ?? "";
    return Object.hasOwn(DIMENSIONS, by) ? by : this.report.by || "file";
  }

  get size() {
    return this.keys.length + Number(Boolean(this.stretch)) + Number(Boolean(this.finding));
  }

  /**
   * @param {Record<string, string | undefined>} parts undefined clears one
   * @param {{alone?: boolean}} options `alone` clears all others
   */
  change(parts, { alone = false } = {}) {
    if (alone) this.params = new URLSearchParams();
    for (const [name, value] of Object.entries(parts)) {
      if (value === undefined) this.params.delete(name);
      else this.params.set(name, value);
    }
    history.pushState(null, "", `#${this.params}`);
    this.onChange();
  }

  /**
   * @param {string} by
   * @param {string} key
   */
  toggle(by, key) {
    this.change({ [by]: this.params.get(by) === key ? undefined : key });
  }

  /** @returns {{name: string, label: string, text: string}[]} */
  describe() {
    const { stretch, finding } = this;
    return [
      ...this.keys.map(([name, text]) => ({ name, label: DIMENSIONS[name], text })),
      ...(finding ? [{ name: "finding", label: "Finding", text: `${counted(finding.files, "file")} of ${finding.id}` }] : []),
      ...(stretch ? [{ name: "time", label: "Time", text: stretch.map(showTime).join(" to ") }] : []),
    ];
  }

  drawChips() {
    byId("chips").replaceChildren(...this.describe().map(({ name, label, text }) => {
      const chip = button("", { "aria-label": `Clear ${label} ${text}` }, () => this.change({ [name]: undefined }));
      chip.append(`${label} `, html("code", {}, text), " ✕");
      return chip;
    }));
  }
}

/**
 * If room is short, the middle of a name gives way first: its end tells it from its like.
 * @param {string} name a path, a site or a command
 */
function nameSpans(name) {
  const cut = Math.max(name.lastIndexOf("/"), name.lastIndexOf(" ")) + 1;
  return [html("span", { class: "start" }, name.slice(0, cut)), html("span", {}, name.slice(cut))];
}

/**
 * A name that chooses its calls.
 * @param {Choice} choice
 * @param {string} by
 * @param {string} key
 */
function keyLink(choice, by, key) {
  if (key === OTHERS) return html("span", { class: "name" }, key);
  const pressed = String(choice.params.get(by) === key);
  const link = button("", { class: "link name", title: key, "aria-pressed": pressed }, () => choice.toggle(by, key));
  link.append(...nameSpans(key));
  return link;
}
