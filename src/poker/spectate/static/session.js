// This tab's connection to the game. It goes on while other views are shown.

import { sentence } from "shared/parts.js";
import { GameLink, TAKEN_OVER } from "shared/playing.js";

const GREETING = "OK gamehall";

// `rooms` lists { name, cards, stake, result }. `pending` has the commands not yet answered.
const link = new GameLink("poker", { name: null, account: false, rooms: [], pending: [] });
const { state } = link;
let password = null; // Never stored, so an account that was away too long is asked again.
let running = false;
let onChange = () => {};

export const session = {
  state,
  problem: "",
  get ready() {
    return running && state.greeted;
  },
  get online() {
    return link.online;
  },
  watch(listener, signal) {
    onChange = listener;
    signal.addEventListener("abort", () => (onChange = () => {}));
    if (state.key) connect();
  },
  begin(name, secret) {
    [state.name, state.account, password, this.problem] = [name, Boolean(secret), secret, ""];
    if (running) greet();
    else connect();
  },
  do(...words) {
    this.problem = ask(...words) ? "" : "You are offline, so that was not sent.";
    link.save();
    onChange();
  },
};

const roomNamed = (wanted) => state.rooms.find(({ name }) => name === wanted);

function ask(...words) {
  const sent = link.send(words.join(" "));
  if (sent) state.pending.push(words[0] === "LOGIN" ? ["LOGIN"] : words);
  return sent;
}

function greet() {
  ask("HELLO", state.name);
  if (state.account) ask("LOGIN", state.name, password);
}

async function connect() {
  if (running) return;
  running = true;
  const code = await link.run("poker", {}, { onOpen, onLine });
  const wasIn = state.greeted;
  [running, state.greeted, state.pending] = [false, false, []];
  for (const room of state.rooms) room.cards = null;
  if (code === TAKEN_OVER) session.problem = "You now play in another tab.";
  else if (wasIn && !state.account)
    connect(); // As a new guest, in the same rooms.
  else session.problem ||= "The connection has ended. Sit down again.";
  link.save();
  onChange();
}

function onOpen(resuming) {
  if (!resuming) greet();
  else ask("HELLO"); // Its answer shows which commands were lost on the way.
  onChange();
}

function onLine(line) {
  const words = line.replace(/^GAME STARTED/, "DEAL").split(" ");
  const [verb, name, credits] = words;
  if (line.startsWith(GREETING))
    state.pending.splice(
      0,
      state.pending.findIndex(([each]) => each === "HELLO"),
    );
  else if (verb === "OK" || verb === "ERROR") {
    // An earlier marker was lost too, so the answer to the later one has been taken for its.
    while (state.pending[0]?.join() === "HELLO") state.pending.shift();
  }
  if (verb === "OK") accepted(state.pending.shift() ?? [], name);
  else if (verb === "ERROR") refused(state.pending.shift() ?? [], line.slice(6));
  else if (verb === "BYE") session.problem = "You have logged in elsewhere.";
  else if (verb === "DEAL") Object.assign(seat(name), { cards: words.slice(3), stake: null });
  else if (verb === "GAME_WON" || verb === "GAME_LOST") {
    const result = { won: verb === "GAME_WON", credits: Number(credits) };
    Object.assign(roomNamed(name) ?? {}, { cards: null, stake: null, result });
    ask("BALANCE");
  }
  onChange();
}

function seat(name) {
  if (!roomNamed(name)) state.rooms.push({ name });
  return roomNamed(name);
}

function unseat(name) {
  state.rooms = state.rooms.filter((room) => room.name !== name);
}

function accepted([verb, name, credits], answer) {
  if (verb === "LOGIN" || (verb === "HELLO" && name && !state.account)) {
    state.greeted = true;
    for (const room of state.rooms) ask("JOIN_ROOM", room.name);
    ask("BALANCE");
  } else if (verb === "CREATE_ROOM") ask("JOIN_ROOM", name);
  else if (verb === "JOIN_ROOM") seat(name);
  else if (verb === "LEAVE_ROOM") unseat(name);
  else if (verb === "BET") seat(name).stake = credits;
  else if (verb === "BALANCE") state.balance = Number(answer);
}

function refused([verb, name], reason) {
  if (verb === "JOIN_ROOM" && reason.includes("already")) return seat(name);
  if (verb === "JOIN_ROOM") unseat(name);
  const plain = reason.replace(/; create it with .*/, "");
  session.problem = verb?.includes("_") || verb === "BET" ? `${name}: ${plain}.` : sentence(plain);
}
