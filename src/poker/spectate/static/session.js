// This browser's connection to the game. It goes on while other views are shown.

import { amount } from "shared/dom.js";
import { sentence } from "shared/parts.js";
import { GameLink, TAKEN_OVER } from "shared/playing.js";

const GREETING = "OK gamehall";
const NOT_SENT = "That was not sent, because you were offline.";
const REFUSAL_TIME = 8000; // What was refused then may well be possible later.

// `rooms` lists { name, cards, stake, result, leaving }. `pending` has the commands not yet answered.
const link = new GameLink("poker", { name: null, account: false, rooms: [], pending: [] });
const { state } = link;
let password = null; // Never stored, so an account that was away too long is asked again.
let running = false;
let watched = false;
let signingOut = false;
let refusalTimer = null;
let onChange = () => {};

export const session = {
  state,
  problem: "",
  news: "", // How the last room was left.
  takenOver: false,
  get ready() {
    return running && state.greeted;
  },
  get online() {
    return link.online;
  },
  // While nothing watches, the other players are told that this one is away.
  watch(listener, signal) {
    [onChange, watched] = [listener, true];
    signal.addEventListener("abort", () => {
      [onChange, watched, this.problem, this.news] = [() => {}, false, "", ""];
      link.reconnect();
    });
    if (running) link.reconnect();
    else this.resume();
  },
  resume() {
    link.load();
    [this.takenOver, this.problem] = [false, ""];
    if (state.key) connect();
    onChange();
  },
  // `rooms` are the names of those to sit down in.
  begin(name, secret, rooms) {
    if (!running) link.load();
    if (!running && state.key) return this.resume(); // Another tab has sat down meanwhile.
    [state.name, state.account, password, this.problem] = [name, Boolean(secret), secret, ""];
    state.rooms = rooms.map((room) => ({ name: room }));
    if (running) greet();
    else connect();
    link.save();
  },
  do(...words) {
    this.news = "";
    showRefusal(ask(...words) ? "" : NOT_SENT);
    link.save();
    onChange();
  },
  signOut() {
    signingOut = link.giveUp();
    if (!signingOut) showRefusal(NOT_SENT);
    onChange();
  },
};

const roomNamed = (wanted) => state.rooms.find(({ name }) => name === wanted);

function showRefusal(text) {
  session.problem = text;
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => {
    if (!session.ready) return; // At the entrance it says why one is there.
    session.problem = "";
    onChange();
  }, REFUSAL_TIME);
}

function ask(...words) {
  const sent = link.send(words.join(" "));
  if (sent) state.pending.push(words[0] === "LOGIN" ? ["LOGIN"] : words);
  return sent;
}

function greet() {
  ask("HELLO", state.name);
  if (state.account && password) ask("LOGIN", state.name, password);
}

async function connect() {
  if (running) return;
  running = true;
  const query = () => (watched ? {} : { away: 1 });
  const code = await link.run("poker", { query, onOpen, onLine });
  running = false;
  session.takenOver = code === TAKEN_OVER;
  if (!session.takenOver) {
    if (signingOut) [state.rooms, session.problem] = [[], ""];
    else if (state.greeted) session.problem ||= "Your connection has ended, and your seats with it.";
    else session.problem ||= "The connection has ended. Sit down again.";
    state.rooms = state.rooms.filter((room) => !room.leaving).map(({ name }) => ({ name }));
    [state.greeted, state.pending, state.balance, password] = [false, [], 0, null];
    link.save();
  }
  [signingOut, session.news] = [false, ""];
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
  else if (verb === "GAME_WON" || verb === "GAME_LOST")
    settle(name, { won: verb === "GAME_WON", credits: Number(credits) });
  onChange();
}

// The protocol counts a winner's own stake into what she has won.
export function outcomeText({ won, credits }) {
  return won ? `won ${amount(credits)}, your stake included` : `lost ${amount(credits)}`;
}

function settle(name, result) {
  const room = roomNamed(name);
  if (room) Object.assign(room, { cards: null, stake: null, result });
  if (room?.leaving) unseat(name);
  if (!roomNamed(name)) {
    session.news = `You have left \u2068${name}\u2069. In your last hand there, you ${outcomeText(result)}.`;
  }
  ask("BALANCE");
}

function seat(name) {
  if (!roomNamed(name)) state.rooms.push({ name });
  return roomNamed(name);
}

function unseat(name) {
  state.rooms = state.rooms.filter((room) => room.name !== name);
}

function leaveRoom(name) {
  session.news = `You have left \u2068${name}\u2069.`;
  if (roomNamed(name)?.cards) session.news += " Your stake stays in the pot.";
  unseat(name);
}

function accepted([verb, name, credits], answer) {
  if (verb === "LOGIN" || (verb === "HELLO" && name && !state.account)) {
    state.greeted = true;
    for (const room of state.rooms) ask("JOIN_ROOM", room.name);
    ask("BALANCE");
  } else if (verb === "CREATE_ROOM") ask("JOIN_ROOM", name);
  else if (verb === "JOIN_ROOM") seat(name);
  else if (verb === "LEAVE_AFTER" && roomNamed(name)?.cards) seat(name).leaving = true;
  else if (verb === "LEAVE_AFTER" || verb === "LEAVE_ROOM") leaveRoom(name);
  else if (verb === "BET") seat(name).stake = credits;
  else if (verb === "BALANCE") state.balance = Number(answer);
}

function refused([verb, name], reason) {
  if (verb === "JOIN_ROOM" && reason.includes("already")) return seat(name);
  if (verb === "JOIN_ROOM") unseat(name);
  const plain = reason.replace(/; create it with .*/, "");
  showRefusal(verb?.includes("_") || verb === "BET" ? `${name}: ${plain}.` : sentence(plain));
}
