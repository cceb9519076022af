// Building elements. Strings only ever become text nodes, so no name can turn into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(2).filter((child) => child != null && child !== false);

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const put = (element, ...children) => element.replaceChildren(...present(children));

// Leaves equal text alone, so that screen readers do not repeat it and selections survive.
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

// A user's name, kept from reordering the text around it if it is written right to left.
// A line may break after each `_`, which stands for a space in poker's names.
export function userName(name) {
  const words = name.split(/(?<=_)/).flatMap((word) => [h("wbr"), word]);
  return h("bdi", { class: "name", title: name }, words.slice(1));
}

export const iconButton = (label, path, onclick) =>
  h(
    "button",
    { type: "button", class: "icon", "aria-label": label, title: label, onclick },
    svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path })),
  );

export const ICONS = {
  back: "M15.4 4.6 8 12l7.4 7.4 1.8-1.8L11.6 12l5.6-5.6z",
  forward: "M8.6 4.6 16 12l-7.4 7.4-1.8-1.8 5.6-5.6-5.6-5.6z",
  play: "M7 4v16l13-8z",
  pause: "M6 4h4.5v16H6zm7.5 0H18v16h-4.5z",
};

export const amount = (number) => number.toLocaleString("en");

export const counted = (number, noun, plural = `${noun}s`) =>
  `${amount(number)} ${number === 1 ? noun : plural}`;
