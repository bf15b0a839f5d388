// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.
"use strict";

/** `kind` is a tag, and then classes after dots. Attributes that start with "on" are listeners. */
function element(kind, attributes, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(made.style, value);
    else if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

const paragraph = (kind, ...children) => element(kind ? `p.${kind}` : "p", {}, ...children);
const readout = () => element("p.readout", { "aria-live": "polite" });
const button = (text, onclick, label) => element("button", { onclick, "aria-label": label }, text);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

function meter(share) {
  return element("span.meter", {}, element("i", { style: { width: `${100 * clamp(share || 0, 0, 1)}%` } }));
}

function menu(label, choices, onchange) {
  const select = element(
    "select",
    { onchange: () => onchange(select.selectedIndex) },
    choices.map((choice) => element("option", {}, choice)),
  );
  return element("label", {}, `${label} `, select);
}

function checkbox(label, isOn, onchange) {
  const input = element("input", { type: "checkbox", onchange: () => onchange(input.checked) });
  input.checked = isOn;
  return element("label", {}, input, ` ${label}`);
}

function table(heads, rows) {
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  return element(
    "table",
    {},
    line("th", heads),
    rows.map((cells) => line("td", cells)),
  );
}

/** `actions` are by the name of the key. */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/** The first index below `count` for which `isPast` holds, or `count`. */
function firstIndex(count, isPast) {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
