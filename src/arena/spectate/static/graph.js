// Player 1's chance of winning through a round, from stored analysis.

import { h, put, setText, svg } from "shared/dom.js";
import { nameOf } from "arena/rounds.js";

export function createGraph(seek) {
  let drawn = null;
  const plot = svg("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  const cursor = h("div", { class: "cursor" });
  const slips = h("div");
  const reading = h("span", { class: "name soft" });
  const area = h("div", { class: "plot", onclick: seekToClick }, plot, cursor, slips);
  const element = h(
    "section",
    { class: "panel graph", hidden: true },
    h("header", {}, h("h3", { class: "caption" }, "Analysis"), reading),
    area,
  );

  function seekToClick(event) {
    const { left, width } = area.getBoundingClientRect();
    seek(Math.round(((event.clientX - left) / width) * drawn.analysis.length));
  }

  function chances({ analysis, ending, winner }) {
    const values = analysis.map((turn) => turn.evaluation);
    // Nothing is stored of the position in which a round was cut short.
    return ending === "stuck" ? [...values, 2 - winner] : values;
  }

  function draw(round) {
    const values = chances(round);
    const points = values.map((value, index) => [
      (index / round.analysis.length) * 100,
      (1 - value) * 100,
    ]);
    const line = points.join(" ");
    put(
      plot,
      svg("polygon", { class: "p2", points: `0,0 ${line} ${points.at(-1)[0]},0` }),
      svg("polygon", { class: "p1", points: `0,100 ${line} ${points.at(-1)[0]},100` }),
      svg("line", { x1: 0, x2: 100, y1: 50, y2: 50 }),
      svg("polyline", { points: line }),
    );
    put(
      slips,
      round.analysis.map((turn, index) => {
        if (!turn.threw_win) return null;
        const slip = h("span", { class: "slip", title: `Turn ${index + 1} threw away a win` }, "!");
        slip.style.setProperty("left", `${((index + 0.5) / round.analysis.length) * 100}%`);
        return slip;
      }),
    );
  }

  function show(match, round, step) {
    element.hidden = !round.analysis?.length;
    if (element.hidden) return;
    if (drawn !== round) draw((drawn = round));
    const index = Math.min(step, round.analysis.length);
    const value = chances(round)[index];
    const [leader, chance] = value >= 0.5 ? [1, value] : [2, 1 - value];
    const verdict =
      chance === 1 ? "has a proven win" : `${Math.min(99, Math.round(chance * 100))}%`;
    cursor.style.setProperty("left", `${(index / round.analysis.length) * 100}%`);
    setText(reading, value == null ? "" : `${nameOf(match, leader)} ${verdict}`);
  }

  return { element, show };
}
