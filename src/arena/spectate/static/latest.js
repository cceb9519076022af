// `#/arena/latest`, for a projector that nobody steers: when a match is over, the newest comes on.

import { h, put, setText } from "shared/dom.js";
import { getJson } from "shared/net.js";
import { matchView } from "arena/match.js";

const CHECK_TIME = 1000;
const CHECKS_ON_RESULT = 5; // How long a result stays up.

export function latestView(signal) {
  const element = h("div", {}, h("p", { class: "empty" }, "The next match will appear here."));
  const seen = new Set();
  let shown = null;
  let leaving = new AbortController();

  async function newestUnseen() {
    const pages = await Promise.all(
      ["live?limit=200", "matches?limit=1"].map((path) => getJson(`arena/${path}`, signal)),
    );
    const matches = pages
      .flatMap((page) => page.matches)
      .filter(({ started }) => !seen.has(started));
    return matches.sort((a, b) => b.id - a.id)[0];
  }

  function close() {
    leaving.abort();
    shown?.destroy();
  }

  function show({ id, started }) {
    close();
    seen.add(started); // Unlike an id, this is not used again by a server that keeps no records.
    leaving = new AbortController();
    shown = matchView(id, {}, leaving.signal);
    put(element, shown.element);
    setText(document.getElementById("place"), `Latest: match ${id}`);
  }

  async function keepShowing() {
    for (let checks = 0; !signal.aborted; checks = shown?.isOver() ? checks + 1 : 0) {
      const match = (!shown || checks >= CHECKS_ON_RESULT) && (await newestUnseen());
      if (match) show(match);
      await new Promise((resolve) => setTimeout(resolve, CHECK_TIME));
    }
  }

  keepShowing();
  return { element, title: "Latest match", destroy: close };
}
