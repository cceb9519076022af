// Choosing a turn on the board: a step, which can be undone, and then an exclusion.

import { h, setText } from "shared/dom.js";
import { button } from "shared/playing.js";
import { pieceIcon } from "arena/board.js";
import { boardAt } from "arena/rounds.js";

const same = (a, b) => a[0] === b[0] && a[1] === b[1];

function freeCells(size, { pieces, excluded }) {
  const cells = Array.from({ length: size * size }, (_, at) => [Math.floor(at / size), at % size]);
  return cells.filter((cell) => ![...pieces, ...excluded].some((other) => same(cell, other)));
}

// `onChange` is called when the board must be drawn again, and `onTurn` with a whole turn.
// `remark` is an element to show below the prompt.
export function createTurnPicker(player, onChange, onTurn, remark) {
  let step = null;
  const text = h("strong", { role: "status" });
  const undo = button(["Undo the step", h("kbd", {}, "Esc")], () => pick(null), { hidden: true });
  const element = h(
    "div",
    { class: "fields prompt" },
    h("p", {}, pieceIcon(player), " ", text, remark),
    undo,
  );

  function pick(cell) {
    step = cell;
    onChange();
  }

  // Without `round` it is not this player's turn, and `otherwise` says why.
  function show(board, size, round, otherwise) {
    step = round && step;
    undo.hidden = !step;
    setText(text, step ? "Now exclude a cell." : round ? "Your turn: take a step." : otherwise);
    if (!round) return board.offer([]);
    const scene = boardAt(round, round.turns.length);
    const from = scene.pieces[player - 1];
    if (!step) {
      const isNext = (cell) => cell.every((value, axis) => Math.abs(value - from[axis]) < 2);
      return board.offer(freeCells(size, scene).filter(isNext), "Step to", pick);
    }
    scene.pieces[player - 1] = step;
    board.show(scene);
    board.offer(
      freeCells(size, scene),
      "Exclude",
      (cell) => onTurn(step, cell),
      () => pick(null),
    );
  }

  return { element, show };
}
