// The board in SVG. A cell is 100 units wide. The players differ in shape and number, not only hue.

import { put, svg } from "shared/dom.js";

const WAYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const centre = ([row, column]) => [column * 100 + 50, row * 100 + 50];
const at = (cell) => `translate(${centre(cell).join(" ")})`;

function pieceShape(player) {
  const body =
    player === 1
      ? svg("circle", { r: 35 })
      : svg("rect", { x: -30, y: -30, width: 60, height: 60, rx: 13, transform: "rotate(45)" });
  return svg("g", { class: `piece p${player}` }, body, svg("text", { y: 13 }, player));
}

export const pieceIcon = (player) =>
  svg(
    "svg",
    { class: "piece-icon", viewBox: "-40 -40 80 80", "aria-hidden": "true" },
    pieceShape(player),
  );

const cross = (cell, kind) =>
  svg("path", { class: `mark ${kind}`, transform: at(cell), d: "M-15-15 15 15M15-15-15 15" });

const frame = (cell, kind) =>
  svg("rect", {
    class: `mark ${kind}`,
    transform: at(cell),
    x: -43,
    y: -43,
    width: 86,
    height: 86,
    rx: 12,
  });

function arrow(from, to, kind) {
  const [[x1, y1], [x2, y2]] = [centre(from), centre(to)];
  const tip = Math.hypot(x2 - x1, y2 - y1) - 6;
  const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return (
    tip > 0 &&
    svg("path", {
      class: `mark ${kind}`,
      transform: `${at(from)} rotate(${angle})`,
      d: `M42 0H${tip}m-15-14 15 14-15 14`,
    })
  );
}

function trail({ player, from, to }) {
  const [[x1, y1], [x2, y2]] = [centre(from), centre(to)];
  return svg(
    "g",
    { class: `trail p${player}` },
    svg("line", { x1, y1, x2, y2 }),
    svg("circle", { cx: x1, cy: y1, r: 12 }),
  );
}

function coordinates(size, margin) {
  const style = { class: "coordinate", "font-size": Math.min(margin * 0.5, 50) };
  return Array.from({ length: size }, (_, index) => [
    svg("text", { ...style, x: index * 100 + 50, y: -margin * 0.3 }, index),
    svg("text", { ...style, x: -margin * 0.48, y: index * 100 + 50 + margin * 0.18 }, index),
  ]);
}

export function createBoard(size, { labelled = true } = {}) {
  const margin = labelled ? 8 + size * 4 : 4;
  const rim = labelled ? margin * 0.4 : 4;
  const side = size * 100 + margin + rim;
  const tile = (kind) => (_, index) =>
    svg("rect", {
      class: kind,
      x: (index % size) * 100 + 4,
      y: Math.floor(index / size) * 100 + 4,
      width: 92,
      height: 92,
      rx: 12,
    });
  const cells = Array.from({ length: size * size }, tile("cell"));
  const pieces = [1, 2].map((player) => svg("g", { class: "mover" }, pieceShape(player)));
  const [below, above, targets] = [svg("g"), svg("g"), svg("g", { onkeydown })];
  const element = svg(
    "svg",
    { class: "board", viewBox: `${-margin} ${-margin} ${side} ${side}`, role: "img" },
    labelled && coordinates(size, margin),
    cells,
    below,
    pieces,
    above,
    targets,
  );

  // A cell off the board is drawn at its edge, so that the direction of the mistake shows.
  const near = (cell) => cell.map((value) => Math.min(Math.max(value, -0.55), size - 0.45));

  function faultMarks({ player, kind, turn }, positions) {
    const from = positions[player - 1];
    if (!turn) return [frame(from, "fault")];
    const [step, exclusion] = turn.map(near);
    if (kind === "invalid move") return [arrow(from, step, "fault"), frame(step, "fault dashed")];
    return [
      arrow(from, step, `p${player}`),
      frame(exclusion, "fault dashed"),
      cross(exclusion, "fault"),
    ];
  }

  let drawn = "";

  function show(scene) {
    if (drawn === (drawn = JSON.stringify(scene))) return; // Or its animations would start again.
    const { pieces: positions, excluded, last, faults = [], better, loser } = scene;
    const gone = new Set(excluded.map(([row, column]) => row * size + column));
    cells.forEach((cell, index) => cell.classList.toggle("excluded", gone.has(index)));
    pieces.forEach((piece, index) => {
      const [x, y] = centre(positions[index]);
      piece.style.setProperty("transform", `translate(${x}px, ${y}px)`);
      piece.classList.toggle("beaten", loser === index + 1);
    });
    put(below, last && [trail(last), cross(last.exclusion, `p${last.player} fresh`)]);
    put(
      above,
      faults.map((fault) => faultMarks(fault, positions)),
      better && [arrow(last.from, better.move, "better"), frame(better.exclude, "better dashed")],
    );
    const places = positions.map((cell, index) => `player ${index + 1} on ${cell.join(", ")}`);
    element.setAttribute("aria-label", `Board: ${places.join("; ")}; ${gone.size} cells excluded`);
  }

  let offered = { cells: [] };

  // Cells to choose from, by a tap, or by the arrow keys and Enter. Escape calls `onUndo`.
  function offer(choices, verb, onPick, onUndo) {
    if (`${offered.verb} ${offered.cells}` === `${verb} ${choices}`) return;
    offered = { cells: choices, verb, onPick, onUndo };
    const target = (cell) =>
      svg(
        "g",
        {
          class: "target",
          transform: at(cell),
          role: "button",
          tabindex: 0,
          "aria-label": `${verb} ${cell.join(", ")}`,
          onclick: () => onPick(cell),
        },
        svg("rect", { x: -46, y: -46, width: 92, height: 92, rx: 12 }),
        onUndo ? svg("path", { d: "M-9-9 9 9M9-9-9 9" }) : svg("circle", { r: 15 }),
      );
    put(targets, choices.map(target));
    element.setAttribute("role", choices.length ? "group" : "img");
    if (document.activeElement.matches("body, main, [hidden]"))
      targets.firstChild?.focus({ preventScroll: true });
  }

  function onkeydown(event) {
    const from = offered.cells[[...targets.children].indexOf(event.target)];
    const way = WAYS[event.key];
    if (event.key === "Escape") offered.onUndo?.();
    else if (event.key === "Enter" || event.key === " ") offered.onPick(from);
    else if (way) {
      const offsets = offered.cells.map((cell) => cell.map((value, axis) => value - from[axis]));
      const costs = offsets.map(([down, right]) => {
        const ahead = down * way[0] + right * way[1];
        return ahead > 0 ? ahead + 2.5 * Math.abs(down * way[1] + right * way[0]) : Infinity;
      });
      if (Math.min(...costs) < Infinity)
        targets.children[costs.indexOf(Math.min(...costs))].focus();
    } else return;
    event.preventDefault();
  }

  return { element, show, offer };
}
