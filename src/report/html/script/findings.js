// The findings, each leading to its files, its site and its place in the flame graph.
/* exported showFindings, leadTo */

const FIRST_FINDINGS = 5;

/**
 * A name that shows its calls alone, in the table `parts.by`.
 * @param {Choice} choice
 * @param {string} label
 * @param {string} title
 * @param {Record<string, string>} parts
 */
function leadTo(choice, label, title, parts) {
  return button(label, { class: "link", title }, () => {
    choice.change(parts, { alone: true });
    byId("throughput").scrollIntoView();
    byId("behind").focus({ preventScroll: true });
  });
}

/**
 * @param {Finding} finding
 * @param {number} number from 1
 * @param {Choice} choice
 */
function findingFiles({ path, files, fileList, site }, number, choice) {
  const first = leadTo(choice, path, "Show this file's calls", { file: path });
  const others = counted(files - 1, "other");
  if (files < 2) return [first];
  if (fileList.length) return [first, " and ", leadTo(choice, others, "Show all its files", { finding: String(number), by: "file" })];
  return [first, " and ", site ? leadTo(choice, others, "Show every file of its site", { site, by: "file" }) : others];
}

/**
 * @param {Finding} finding
 * @param {number} number
 * @param {Choice} choice
 * @param {(frame: string) => void} showFrame
 */
function findingCard(finding, number, choice, showFrame) {
  const total = toRow(choice.report.totals).time;
  const { where, site, frame, via, saving, time } = finding;
  const saves = saving > 0 && !finding.isWait;
  const figure = saves ? saving : time;
  const share = Math.min(figure / Math.max(total, 1), 1);
  const facts = html("dl");

  if (finding.path) facts.append(html("dt", {}, "File"), html("dd", {}, ...findingFiles(finding, number, choice)));
  if (where) {
    facts.append(html("dt", {}, "From"), html("dd", {},
      site ? leadTo(choice, where, "Show this site's calls", { site }) : html("code", {}, where),
      ...(via ? [" through ", html("code", {}, via)] : []),
      ...(frame ? [" ", button("Flame graph", { class: "chip" }, () => showFrame(frame))] : [])));
  }
  facts.append(html("dt", { class: "fix" }, "Fix"), html("dd", {}, finding.advice));
  if (saves) facts.append(html("dt", {}, "Saves"), html("dd", {}, `about ${showTime(saving)}; the calls took ${showTime(time)}`));

  return html("li", { class: "card finding", tabindex: -1 },
    html("div", {},
      html("div", { class: "figure" }, showTime(figure)),
      html("div", { class: "meter", title: `${showShare(figure, total)} of the time in calls` },
        html("div", { style: `width: ${100 * share}%` })),
      html("span", { class: "chip" }, finding.id)),
    html("div", {}, html("h3", {}, finding.evidence), facts));
}

/**
 * @param {ReportData} report
 * @param {Choice} choice
 * @param {(frame: string) => void} showFrame
 */
function showFindings({ findings, findingCount }, choice, showFrame) {
  // In the order of the text report.
  const cards = [...findings.entries()].sort(([, a], [, b]) => b.saving - a.saving)
    .map(([i, finding]) => findingCard(finding, i + 1, choice, showFrame));
  const list = byId("finding-list");
  const more = byId("more-findings");

  list.append(...cards.slice(0, FIRST_FINDINGS));
  if (!findingCount) list.append(html("li", { class: "card" }, "No wasteful pattern was found."));
  if (findingCount > findings.length) {
    byId("findings-note").textContent =
      `The ${counted(findingCount - findings.length, "cheapest finding")} did not fit in this page; ` +
      "--format json has them all.";
  }
  more.hidden = cards.length <= FIRST_FINDINGS;
  more.textContent = `Show ${showCount(cards.length - FIRST_FINDINGS)} more`;
  more.addEventListener("click", () => {
    list.append(...cards.slice(FIRST_FINDINGS));
    more.hidden = true;
    cards[FIRST_FINDINGS].focus();
  });
}
