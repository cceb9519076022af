// A bot that plays legal moves at random. Improve chooseMove; the rest talks to the referee.

const readline = require("readline");

// IMPROVE THIS FUNCTION. It returns one of the strings in turn.legal.
// The position is turn.view, and this bot is player turn.you.
// To see something, use console.error. Standard output is only for moves.
function chooseMove(turn) {
  return turn.legal[Math.floor(Math.random() * turn.legal.length)];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(chooseMove(JSON.parse(line)));
});
