// An EASYPOKER client that sends a line, and reads one line back.

const net = require("net");
const readline = require("readline");

async function play() {
  const server = net.connect(process.env.POKER_PORT || 3000, "127.0.0.1");
  const lines = readline.createInterface({ input: server })[Symbol.asyncIterator]();
  for await (const typed of readline.createInterface({ input: process.stdin })) {
    server.write(`${typed}\n`);
    console.log((await lines.next()).value);
  }
  server.end();
}

play();
