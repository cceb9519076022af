// Parts of the page that both games use.

import { ICONS, h, iconButton, put, setText } from "shared/dom.js";
import { getJson } from "shared/net.js";

const REFRESH_GAP = 1500;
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

// Rebuilds `element`'s children, and gives the keyboard back to the link that had it.
function putKeepingFocus(element, children) {
  const href = element.contains(document.activeElement) && document.activeElement.href;
  put(element, children);
  [...element.querySelectorAll("a")].find((link) => link.href === href)?.focus();
}

// A table of one page of an API route. `cursor` is the parameter that takes a page's `next`.
export function createListing({
  title,
  path,
  filter,
  field,
  cursor,
  columns,
  row,
  empty,
  size,
  signal,
}) {
  const trail = [null]; // The cursors of the pages up to the one shown.
  let next = null;
  let stale = false;
  let busy = false;
  let shown = "";

  const body = h("tbody");
  const table = h(
    "table",
    { hidden: true },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        columns.map(([label, kind]) => h("th", { class: kind }, label)),
      ),
    ),
    body,
  );
  const nothing = h("p", { class: "empty", hidden: true }, empty);
  const back = iconButton(`${title}: previous page`, ICONS.back, () => turn(-1));
  const forward = iconButton(`${title}: next page`, ICONS.forward, () => turn(1));
  back.hidden = forward.hidden = true;

  function turn(by) {
    if (by > 0 && next != null) trail.push(next);
    else if (by < 0 && trail.length > 1) trail.pop();
    else return;
    next = null;
    load();
  }

  async function load() {
    const at = trail.at(-1);
    const query = new URLSearchParams({
      ...filter,
      limit: size,
      ...(at == null ? {} : { [cursor]: at }),
    });
    const page = await getJson(`${path}?${query}`, signal);
    if (at !== trail.at(-1)) return;
    next = page.next;
    back.hidden = forward.hidden = trail.length === 1 && next == null;
    back.ariaDisabled = trail.length === 1;
    forward.ariaDisabled = next == null;
    table.hidden = !page[field].length;
    nothing.hidden = !table.hidden;
    if (shown === (shown = JSON.stringify(page[field]))) return;
    putKeepingFocus(
      body,
      page[field].map((item) =>
        h(
          "tr",
          {},
          row(item).map((cell, index) => h("td", { class: columns[index][1] }, cell)),
        ),
      ),
    );
  }

  // However often this is called, the server is asked at a bounded pace.
  async function refresh() {
    stale = true;
    while (stale && !busy) {
      stale = false;
      busy = true;
      await load().catch((error) => {
        put(nothing, sentence(error.message));
        nothing.hidden = false;
      });
      await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP));
      busy = false;
    }
  }

  const element = h(
    "section",
    { class: "panel listing" },
    h("header", {}, h("h3", { class: "caption" }, title), back, forward),
    table,
    nothing,
  );
  return { element, refresh };
}

export function polledView(listing, title) {
  const timer = setInterval(listing.refresh, 2 * REFRESH_GAP);
  listing.refresh();
  return { element: listing.element, title, destroy: () => clearInterval(timer) };
}

// A tile for each item. Tiles that stay are updated in place, so they animate and keep the focus.
export function createTiles(keyOf, createTile) {
  const element = h("div", { class: "tiles", hidden: true });
  const tiles = new Map();

  function update(items) {
    const current = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, tile] of tiles)
      if (!current.has(key) && tiles.delete(key)) tile.element.remove();
    for (const [key, item] of current) {
      if (!tiles.has(key)) element.append(tiles.set(key, createTile(item)).get(key).element);
      tiles.get(key).update(item);
    }
    element.hidden = !items.length;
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
    add(events, remark) {
      show([...messages, ...events.filter(({ type }) => type === "message")], remark);
    },
  };
}
