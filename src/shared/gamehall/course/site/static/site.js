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
    const { text, trouble } = await fetchAgain();
    const notice = document.getElementById("offline");
    if (notice.textContent !== trouble) notice.textContent = trouble;
    notice.hidden = !trouble;
    for (const part of live(new DOMParser().parseFromString(text, "text/html"))) {
      if (known.get(part.id) === part.outerHTML) continue;
      const old = document.getElementById(part.id);
      if (old.contains(document.activeElement) && document.activeElement.matches("input")) continue;
      known.set(part.id, part.outerHTML);
      replaceKeepingPlace(old, part);
    }
  }
}

async function fetchAgain() {
  try {
    const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) });
    if (answer.ok) return { text: await answer.text(), trouble: "" };
    if (answer.status === 401) {
      return { text: "", trouble: "You are signed out. To go on, sign in again." };
    }
    if (answer.status < 500) {
      return { text: "", trouble: "This page is no longer there for you. Reload it to see why." };
    }
  } catch {
    // No answer, and an answer of a proxy, are the same to the reader.
  }
  return { text: "", trouble: "The site does not answer, so this page may be out of date." };
}

const FOCUSABLE = "a, button, summary, select, textarea, [tabindex]";

// Rows may have moved, so a control is known by what it does rather than by where it is.
function purposeOf(control) {
  return [control.tagName, control.getAttribute("href"), control.name, control.value].join();
}

// What was unfolded stays so, and the keyboard's focus stays on the same control.
function replaceKeepingPlace(old, part) {
  const opened = [...old.querySelectorAll("details")].map((each) => each.open);
  part.querySelectorAll("details").forEach((each, index) => (each.open = opened[index]));
  const focused = document.activeElement;
  const likeIt = (within) =>
    [...within.querySelectorAll(FOCUSABLE)].filter((each) => purposeOf(each) === purposeOf(focused));
  const index = likeIt(old).indexOf(focused);
  old.replaceWith(part);
  likeIt(part)[index]?.focus({ preventScroll: true });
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
