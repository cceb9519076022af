// An EASYPOKER server that only makes rooms.

const net = require("net");
const readline = require("readline");

const rooms = new Map(); // The minimum bet of each, by its name.

function answer(words) {
  if (words.length === 3 && words[0] === "CREATE_ROOM") {
    rooms.set(words[1], words[2]);
    return "OK";
  }
  return "ERROR not written yet";
}

net.createServer((client) => {
  readline.createInterface({ input: client }).on("line", (line) => {
    client.write(`${answer(line.trim().split(/\s+/))}\n`);
  });
}).listen(process.env.POKER_PORT || 3000, "127.0.0.1");
