// The pages work without this, but for uploading, replays and keeping themselves up to date.

import { acceptUploads } from "course/upload.js";

const PATIENCE = 20_000;

// Each part with `data-live` says after how many seconds it may be out of date.
async function keepCurrent() {
  const live = (page) => [...page.querySelectorAll("[data-live]")];
  const known = new Map(live(document).map((part) => [part.id, part.outerHTML]));
  while (known.size) {
    const seconds = Math.min(...live(document).map((part) => Number(part.dataset.live)));
    await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    if (document.hidden || !getSelection().isCollapsed) continue;
    const text = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) })
      .then((answer) => (answer.ok ? answer.text() : null))
      .catch(() => null);
    document.getElementById("offline").hidden = text !== null;
    for (const part of live(new DOMParser().parseFromString(text ?? "", "text/html"))) {
      if (known.get(part.id) === part.outerHTML) continue;
      const old = document.getElementById(part.id);
      if (old.contains(document.activeElement) && document.activeElement.matches("input")) continue;
      known.set(part.id, part.outerHTML);
      const opened = [...old.querySelectorAll("details")].map((each) => each.open);
      part.querySelectorAll("details").forEach((each, index) => (each.open = opened[index]));
      old.replaceWith(part);
    }
  }
}

document.querySelectorAll(".drop").forEach(acceptUploads);
keepCurrent();

// Ctrl+Enter sends a form from any of its fields, since in a comment Enter begins a new line.
addEventListener("keydown", (event) => {
  const saves = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (saves && event.target.matches("textarea, input")) {
    event.preventDefault();
    event.target.form.requestSubmit(event.target.form.querySelector("button"));
  }
});

const stage = document.getElementById("replay");
if (stage) {
  const { replay } = await import(stage.dataset.script);
  stage.replaceChildren(replay(JSON.parse(stage.textContent)).element);
}
