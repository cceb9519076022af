// Parts of the page that both games use.

import { h, put, setText } from "shared/dom.js";

const MAX_MESSAGES = 200;
const MESSAGES_GAP = 500;

// Runs `work` at once, but then leaves a gap. Fast bots send far more than a page can draw.
export function throttled(work, gap) {
  let state = "idle";
  return function ask() {
    if (state !== "idle") {
      state = "due";
      return;
    }
    state = "resting";
    work();
    setTimeout(() => {
      const due = state === "due";
      state = "idle";
      if (due) ask();
    }, gap);
  };
}

export const notice = (heading, text) =>
  h(
    "div",
    { class: "panel notice" },
    h("h1", {}, heading),
    h("p", { class: "soft" }, text),
    h("a", { href: "#/" }, "Back to the front page"),
  );

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export function when(seconds) {
  if (seconds == null) return "";
  const date = new Date(seconds * 1000);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
}

// A tile for each item. Tiles that stay are updated in place, so they animate and keep the focus.
export function createTiles(keyOf, createTile) {
  const element = h("div", { class: "tiles", hidden: true });
  const tiles = new Map();
  let width = 0;

  function update(items) {
    const current = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, tile] of tiles)
      if (!current.has(key) && tiles.delete(key)) tile.element.remove();
    for (const [key, item] of current) {
      if (!tiles.has(key)) element.append(tiles.set(key, createTile(item)).get(key).element);
      tiles.get(key).update(item);
    }
    if (width !== (width = element.offsetWidth)) element.style.removeProperty("min-height");
    // It keeps its greatest height, so that what is below does not jump as tiles come and go.
    element.hidden &&= !items.length;
    element.style.setProperty("min-height", `${element.offsetHeight}px`);
  }

  return { element, update };
}

// The last protocol messages, folded away. They are only drawn while it is open.
export function createMessages() {
  let messages = [];
  let drawn = [];
  const list = h("ol", { tabindex: 0, "aria-label": "Messages" });
  const note = h("p", { class: "soft" });
  const element = h(
    "details",
    { class: "panel messages", ontoggle: draw },
    h("summary", { class: "caption" }, "Raw messages"),
    note,
    list,
  );

  function draw() {
    if (!element.open || (drawn.length === messages.length && drawn.at(-1) === messages.at(-1)))
      return;
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 20;
    drawn = messages;
    put(
      list,
      messages.map(({ from, to, text }) =>
        h(
          "li",
          {},
          h(
            "span",
            { class: "name soft" },
            from === "server" ? "to " : "from ",
            h("bdi", {}, from === "server" ? to : from),
          ),
          h("code", {}, text),
        ),
      ),
    );
    if (atEnd) list.scrollTop = list.scrollHeight;
  }

  const drawSoon = throttled(draw, MESSAGES_GAP);

  function show(all, remark) {
    messages = all.slice(-MAX_MESSAGES);
    setText(note, remark);
    drawSoon();
  }

  return {
    element,
    show,
    clear() {
      messages = drawn = [];
      put(list);
    },
    add(events, remark) {
      show([...messages, ...events.filter(({ type }) => type === "message")], remark);
    },
  };
}
