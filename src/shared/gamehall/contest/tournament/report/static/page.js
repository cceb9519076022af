// The tournament on the live page: its progress and standings, and views of its larger tables.

import { amount, h, put, setText } from "shared/dom.js";
import { getJson } from "shared/net.js";
import * as tables from "tournament/tables.js";

const REFRESH_GAP = 2000;
const VIEWS = { crosstable: "Crosstable", ratings: "Ratings" };

// Keeps one of the server's tables up to date.
function createPart(name, signal) {
  const element = h("div");
  let done = null;

  async function refresh() {
    const table = await getJson(`tournament/tables/${name}`, signal).catch(() => null);
    if (table && done !== (done = table.done)) {
      const scrolled = element.querySelector(".sideways")?.scrollLeft ?? 0;
      put(
        element,
        h(
          "section",
          { class: "panel" },
          tables[name](table, { match: (_, id) => `#/${table.game}/${id}` }),
        ),
      );
      element.querySelector(".sideways")?.scrollTo(scrolled, 0);
    }
    setTimeout(refresh, REFRESH_GAP); // Once `signal` is aborted, `getJson` ends the chain.
  }

  refresh();
  return element;
}

export function front(signal) {
  const state = h("span", { class: "soft" });
  const bar = h("progress", { "aria-label": "Matches played" });
  const links = Object.entries(VIEWS).map(([name, title]) =>
    h("a", { href: `#/tournament/${name}` }, title),
  );
  const element = h(
    "section",
    { class: "block tournament" },
    h("header", {}, h("h2", {}, "Standings"), state),
    bar,
    h("nav", {}, links),
    createPart("standings", signal),
  );

  function update({ format, done, total, left }) {
    const parts = [format.replace("-", " "), `${amount(done)} of ${amount(total)} matches`, left];
    setText(state, parts.filter(Boolean).join(" · "));
    Object.assign(bar, { max: total, value: done });
  }

  return { element, update };
}

export function view([name], signal) {
  if (!Object.hasOwn(VIEWS, name)) return undefined;
  return { element: createPart(name, signal), title: VIEWS[name] };
}
