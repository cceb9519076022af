// The frame: the theme, the front page, and which view an address stands for.
//
// Each section's `page.js` may export:
//   front(signal) -> { element, update(summary) }, its block on the front page;
//   view(segments, signal) -> { element, title, destroy?() } or nothing, for `#/NAME/...`.
// `signal` is aborted when the viewer goes elsewhere.
// Modules import each other as SECTION/FILE, so that a report can carry them in its import map.

import { h, put, setText } from "shared/dom.js";
import { follow } from "shared/net.js";
import { notice, sentence } from "shared/parts.js";

const main = document.querySelector("main");
const sections = new Map(
  await Promise.all(
    document.body.dataset.sections
      .split(" ")
      .map(async (name) => [name, await import(`${name}/page.js`)]),
  ),
);
let leaving = new AbortController();

function frontPage(signal) {
  const blocks = new Map([...sections].map(([name, section]) => [name, section.front?.(signal)]));
  const element = h(
    "div",
    { class: "front" },
    [...blocks.values()].map((block) => block?.element),
  );
  follow("lobby", {
    signal,
    onEvents(events) {
      const latest = Object.assign({}, ...events);
      for (const [name, block] of blocks) if (name in latest) block?.update(latest[name]);
    },
    onRefused: (error) => put(element, notice("No live feed", sentence(error.message))),
  });
  return { element };
}

function viewOf(hash, signal) {
  let segments = ["?"];
  try {
    segments = hash
      .replace(/^#\/?|\/*(\?.*)?$/g, "")
      .split("/")
      .map(decodeURIComponent);
  } catch {
    // Not percent-encoded, so it names nothing.
  }
  const [name, ...rest] = segments;
  if (!name) return frontPage(signal);
  const unknown = { element: notice("Nothing here", "This server has no such page.") };
  return sections.get(name)?.view?.(rest, signal) ?? unknown;
}

function navigate() {
  leaving.abort();
  leaving = new AbortController();
  const view = viewOf(location.hash, leaving.signal);
  leaving.signal.addEventListener("abort", () => view.destroy?.());
  document.title = view.title ? `${view.title} · Gamehall` : "Gamehall";
  setText(document.getElementById("place"), view.title ?? "");
  put(main, view.element);
}

function setUpTheme() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = (root.dataset.theme ?? system()) === "dark" ? "light" : "dark";
    localStorage.theme = root.dataset.theme;
  });
}

addEventListener("hashchange", () => {
  navigate();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
navigate();
setUpTheme();
