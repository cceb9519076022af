// On a bot's page in the report: shows the replay that the address names, as #match-ID[-ROUND].

import { replay } from "game/replay.js";

const replays = JSON.parse(document.getElementById("data").textContent);
const stage = document.getElementById("replay");
let shown = null;

function showReplay() {
  const [, id, round] = location.hash.match(/^#match-(\d+)(?:-(\d+))?$/) ?? [];
  shown?.destroy();
  shown = null;
  stage.hidden = !replays[id];
  if (stage.hidden) return;
  // Only a fault's link names a round.
  shown = replay(replays[id], { faultIn: Number(round) });
  stage.replaceChildren(shown.element);
  stage.scrollIntoView();
}

addEventListener("hashchange", showReplay);
addEventListener("click", ({ target }) => {
  if (target.hash && target.hash === location.hash) showReplay();
});
showReplay();
