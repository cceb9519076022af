// A table of one page of an API route. Its page and its search are kept in the address.

import { ICONS, h, iconButton, put } from "shared/dom.js";
import { follow, getJson, sleep } from "shared/net.js";
import { sentence } from "shared/parts.js";

const REFRESH_GAP = 1500;
const TYPING_GAP = 200;

const addressQuery = () => new URLSearchParams(location.hash.split("?")[1]);

function remember(name, values) {
  const query = addressQuery();
  query.delete(name);
  for (const value of values) query.append(name, value);
  const place = location.hash.split("?")[0] || "#/";
  history.replaceState(null, "", query.size ? `${place}?${query}` : place);
}

// Rebuilds `element`'s children, and gives the keyboard back to the link that had it.
function putKeepingFocus(element, children) {
  const href = element.contains(document.activeElement) && document.activeElement.href;
  put(element, children);
  [...element.querySelectorAll("a")].find((link) => link.href === href)?.focus();
}

// `cursor` is the parameter that takes a page's `next`. With `search`, it has a box so labelled.
export function createListing(options) {
  const { title, path, filter, field, cursor, columns, row, empty, size, signal, search } = options;
  const key = path.replace("/", "-");
  let trail = addressQuery().getAll(key); // The cursors of the pages after the first.
  let [next, stale, busy, shown, latest, typing] = [null, false, false, "", null, null];

  const body = h("tbody");
  const head = h(
    "tr",
    {},
    columns.map(([label, kind]) => h("th", { class: kind }, label)),
  );
  const table = h("table", { hidden: true }, h("thead", {}, head), body);
  const nothing = h("p", { class: "empty", hidden: true });
  const back = iconButton(`${title}: previous page`, ICONS.back, () => turn(-1));
  const forward = iconButton(`${title}: next page`, ICONS.forward, () => turn(1));
  const value = addressQuery().get(`${key}-search`);
  const box =
    search &&
    h("input", { type: "search", "aria-label": search, placeholder: search, value, oninput });
  back.hidden = forward.hidden = true;

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || go([]), TYPING_GAP);
  }

  function turn(by) {
    if (by > 0 && next != null) go([...trail, next]);
    else if (by < 0 && trail.length) go(trail.slice(0, -1));
  }

  function go(cursors) {
    [trail, next] = [cursors, null];
    remember(key, trail);
    remember(`${key}-search`, box?.value ? [box.value] : []);
    load();
  }

  async function load() {
    const query = (latest = new URLSearchParams({ ...filter, limit: size }));
    if (trail.length) query.set(cursor, trail.at(-1));
    if (box) query.set("search", box.value.trim());
    const page = await getJson(`${path}?${query}`, signal).catch((error) => ({ error }));
    if (query !== latest) return;
    const items = page[field] ?? [];
    next = page.next;
    back.hidden = forward.hidden = !trail.length && next == null;
    back.ariaDisabled = !trail.length;
    forward.ariaDisabled = next == null;
    table.hidden = !items.length;
    nothing.hidden = !table.hidden;
    put(nothing, page.error ? sentence(page.error.message) : box?.value ? "No name fits." : empty);
    if (shown === (shown = JSON.stringify(items))) return;
    const cells = (item) => row(item).map((cell, at) => h("td", { class: columns[at][1] }, cell));
    putKeepingFocus(
      body,
      items.map((item) => h("tr", {}, cells(item))),
    );
  }

  // However often this is called, the server is asked at a bounded pace.
  async function refresh() {
    stale = true;
    while (stale && !busy) {
      [stale, busy] = [false, true];
      await load();
      await sleep(REFRESH_GAP);
      busy = false;
    }
  }

  const header = h("header", {}, h("h3", { class: "caption" }, title), box, back, forward);
  return { element: h("section", { class: "panel listing" }, header, table, nothing), refresh };
}

export function polledView(listing, title) {
  const timer = setInterval(listing.refresh, 2 * REFRESH_GAP);
  listing.refresh();
  return { element: listing.element, title, destroy: () => clearInterval(timer) };
}

// Listings that hold still while they are read. The feed only tells whether the server is there.
export function stillView(title, listings, signal, heading) {
  listings.forEach((listing) => listing.refresh());
  follow("lobby", { signal, onEvents() {} });
  const parts = listings.map((listing) => listing.element);
  return { element: h("div", { class: "stack archive" }, heading, parts), title };
}

// The heading of a player's page. `describe` puts its record into words.
export function recordHeading(game, name, shownName, describe, signal) {
  const record = h("p", { class: "soft" });
  getJson(`${game}/players?${new URLSearchParams({ name })}`, signal).then(({ players: [own] }) =>
    put(record, own ? describe(own) : "Nobody of this name has finished a game here."),
  );
  return h("div", { class: "panel stack" }, h("h1", {}, shownName), record);
}
