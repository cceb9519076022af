// A final runs by itself: each match is shown once it has been played, and then the next.

const PAUSE = 2000;

const next = document.getElementById("next");
if (next) {
  let timer;
  addEventListener("ended", () => (timer = setTimeout(() => next.click(), PAUSE)));
  // Whoever steps back to explain a turn stays with this match.
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => clearTimeout(timer));
} else {
  // site.js keeps the bracket up to date, and the bracket says when the match is there.
  const reloadOncePlayed = () => document.querySelector("[data-played]") && location.reload();
  new MutationObserver(reloadOncePlayed).observe(document.querySelector(".knockout"), {
    childList: true,
  });
}
