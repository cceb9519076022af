// Connects to a Kutyaszorító server, and prints what it sends. The protocol is yours to write.
"use strict";

const net = require("net");

const host = process.env.ARENA_HOST || "localhost";
const port = Number(process.env.ARENA_PORT || 10000);

const server = net.connect(port, host);
server.setEncoding("utf8");
// One event may bring a part of a message, or several messages. Answer with server.write.
server.on("data", (text) => console.log(text));
