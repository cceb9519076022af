// A Kutyaszorító bot. Improve chooseTurn; the rest talks to the server.
"use strict";

const net = require("net");

// IMPROVE THIS FUNCTION. It returns a step and an exclusion, each a cell [row, column].
function chooseTurn(board) {
  const step = pick(board.freeNeighbours(board.me));
  // After the step, the cell just left is free, and the one stepped on is not.
  const cells = [...board.freeCells().filter((cell) => !same(cell, step)), board.me];
  return { step, exclusion: pick(cells) };
}

const pick = (items) => items[Math.floor(Math.random() * items.length)];
const same = (a, b) => a[0] === b[0] && a[1] === b[1];

class Board {
  constructor(size, me, opponent) {
    this.size = size;
    this.me = me;
    this.opponent = opponent;
    this.excluded = [];
  }

  isFree(cell) {
    const onBoard = cell.every((index) => index >= 0 && index < this.size);
    return onBoard && ![this.me, this.opponent, ...this.excluded].some((it) => same(it, cell));
  }

  freeCells() {
    const cells = [];
    for (let row = 0; row < this.size; row++) {
      for (let column = 0; column < this.size; column++) cells.push([row, column]);
    }
    return cells.filter((cell) => this.isFree(cell));
  }

  freeNeighbours(cell) {
    const around = [];
    for (const down of [-1, 0, 1]) {
      for (const right of [-1, 0, 1]) around.push([cell[0] + down, cell[1] + right]);
    }
    return around.filter((near) => !same(near, cell) && this.isFree(near));
  }
}

const host = process.env.ARENA_HOST || "localhost";
const port = Number(process.env.ARENA_PORT || 10000);
const server = net.connect({ host, port });
const send = (answer) => server.write(JSON.stringify(answer));
let size, board;

function answerMove(message) {
  if (message.move !== null) { // It is null when this bot opens the round.
    board.opponent = message.move;
    board.excluded.push(message.exclude);
  }
  try {
    const { step, exclusion } = chooseTurn(board);
    board.me = step;
    board.excluded.push(exclusion);
    return { move: step, exclude: exclusion };
  } catch (error) { // That loses the round, but not the whole match.
    console.error(error);
    return { client_error: true, msg: String(error).slice(0, 60) };
  }
}

function follow(message) {
  if (message.cmd === "init") {
    size = message.K;
    send({ status: "OK" });
  } else if (message.cmd === "start") {
    board = new Board(size, message.coords, message.op_coords);
    send({ status: "OK" });
  } else if (message.cmd === "move") {
    send(answerMove(message));
  } else { // An error or the end. Neither gets an answer.
    console.log(message);
    if (message.cmd === "over") server.end();
  }
}

// Messages end without a newline, and one read may bring half of one, or two.
// A message runs to the first } that is not inside a string.
const MESSAGE = /^\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}/;
let text = "";
server.setEncoding("utf8");
server.on("data", (data) => {
  text += data;
  for (let found; (found = MESSAGE.exec(text)); ) {
    text = text.slice(found[0].length);
    follow(JSON.parse(found[0]));
  }
});
server.on("error", (error) => {
  console.error(`No server at ${host}:${port} (${error.code}). Start one with: arena serve`);
  process.exitCode = 1;
});
