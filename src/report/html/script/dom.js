// Building the page. Strings only ever become text nodes, so no name is read as markup.
/* exported byId, html, svg, button, addChoice, legend, onWidthChange */

/** @typedef {Record<string, string | number>} Attributes */

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {() => void} onPress
 */
function button(label, attributes, onPress) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onPress);
  return element;
}

/**
 * Fills a group with buttons of which one is pressed. Returns a function that presses one.
 * @template {{label: string}} Option
 * @param {HTMLElement} group
 * @param {Option[]} options
 * @param {(option: Option) => void} onChoose
 */
function addChoice(group, options, onChoose) {
  /** @param {Option} chosen */
  const choose = (chosen) => {
    options.forEach((option, i) => group.children[i].setAttribute("aria-pressed", String(option === chosen)));
    onChoose(chosen);
  };
  group.append(...options.map((option) => button(option.label, {}, () => choose(option))));
  return choose;
}

/** @param {{label: string, color: string}[]} entries `color` is a class of page.css */
function legend(entries) {
  return entries.map(({ label, color }) => html("span", {}, html("i", { class: color }), label));
}

/**
 * @param {HTMLElement} element
 * @param {() => void} redraw
 */
function onWidthChange(element, redraw) {
  let width = element.offsetWidth;
  new ResizeObserver(() => {
    if (width === element.offsetWidth) return;
    width = element.offsetWidth;
    // Drawing changes the height, which an observer may not do to what it observes.
    requestAnimationFrame(redraw);
  }).observe(element);
}
