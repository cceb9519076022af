// Playing: `#/poker/play`, and `#/poker/play/ROOM`, which also offers a seat in that room.
// Only a button sits anybody down.

import { amount, counted, h, put, setText, userName } from "shared/dom.js";
import { polledView } from "shared/listing.js";
import { button, confirmFirst, field, form, nameInput, textInput } from "shared/playing.js";
import { allRooms } from "poker/listings.js";
import { playAddress } from "poker/live.js";
import { createSeat } from "poker/seat.js";
import { session } from "poker/session.js";

const oneWord = (text) => text.trim().replace(/\s+/g, "_");
const roomNames = () => session.state.rooms.map(({ name }) => name);

function createEntrance(wanted) {
  const name = nameInput();
  const password = h("input", {
    type: "password",
    autocomplete: "current-password",
    pattern: "\\S*",
    title: "One word",
  });
  const heading = h("h1");
  // After a connection has ended, one press leads back to the rooms that it had.
  const rooms = () => (!wanted || roomNames().includes(wanted) ? roomNames() : [wanted]);
  function enter() {
    localStorage.nickname = name.value.trim();
    session.begin(oneWord(name.value), password.value, rooms());
    password.value = "";
  }
  function draw() {
    const names = rooms().flatMap((room) => [", ", userName(room)]);
    put(heading, names.length ? ["Play in ", names.slice(1)] : "Play EASYPOKER");
  }
  const element = h(
    "div",
    { class: "panel stack lone" },
    heading,
    form(
      enter,
      field("Nickname", name),
      field("Password (optional)", password),
      h("button", { class: "primary" }, "Sit down"),
    ),
    h(
      "p",
      { class: "soft" },
      "Without a password you are a guest. With one you log in, or make an account that keeps its balance. It is not encrypted on the way, so use no password that matters.",
    ),
  );
  return { element, draw };
}

function costOfSigningOut({ account, rooms, balance }) {
  const hands = rooms.filter((room) => room.cards).length;
  const costs = [];
  if (rooms.length) costs.push(`You leave ${counted(rooms.length, "room")}.`);
  if (hands && account) costs.push("Your open hands are played out with the bets that they have.");
  if (hands && !account) costs.push(`You lose your stake in ${counted(hands, "open hand")}.`);
  if (account) costs.push("Your account keeps its balance.");
  else costs.push(`A guest's balance is not kept; yours is ${amount(balance ?? 0)}.`);
  return costs.join(" ");
}

function createIdentity(signal) {
  const who = h("p", { class: "soft" });
  function askToSignOut() {
    const actions = { "Sign out": () => session.signOut() };
    confirmFirst("Sign out?", costOfSigningOut(session.state), actions, "Stay", signal);
  }
  function draw() {
    const { account, name, balance } = session.state;
    const role = account ? "You are logged in to the account " : "You are a guest called ";
    put(who, role, userName(name), `, with a balance of ${amount(balance ?? 0)}.`);
  }
  const signOut = button("Sign out or change name", askToSignOut);
  return { element: h("div", { class: "fields identity" }, who, signOut), draw };
}

function createRoomForm() {
  const name = textInput({ maxlength: 64, autocapitalize: "none" });
  const minimum = h("input", { type: "number", min: 1, value: 10, required: true });
  const rule = h(
    "select",
    {},
    h("option", { value: "original" }, "Original"),
    h("option", { value: "high-stakes" }, "High stakes"),
  );
  const create = () =>
    session.do("CREATE_ROOM", oneWord(name.value), minimum.valueAsNumber, rule.value);
  return h(
    "div",
    { class: "panel stack" },
    form(
      create,
      field("New room", name),
      field("Minimum bet", minimum),
      field("Rule", rule),
      h("button", {}, "Make it"),
    ),
    h(
      "p",
      { class: "soft" },
      "The best four of a kind, three of a kind or pair wins. With high stakes, only the highest bets contest the pot, so you can bluff.",
    ),
  );
}

export function playView(wanted, signal) {
  const seats = new Map();
  const problem = h("p", { class: "problem", role: "alert" });
  const news = h("p", { class: "panel news", role: "status" });
  const tables = h("div", { class: "own-seats" });
  const [entrance, identity] = [createEntrance(wanted), createIdentity(signal)];
  const join = (name) => session.do("JOIN_ROOM", name);
  const rooms = polledView(allRooms(signal, { addressOf: playAddress, onPick: join, size: 8 }));
  const offer = h(
    "div",
    { class: "fields" },
    button(["Sit down in ", userName(wanted)], () => join(wanted), { class: "primary" }),
  );
  const hall = h(
    "div",
    { class: "stack" },
    offer,
    news,
    tables,
    identity.element,
    rooms.element,
    createRoomForm(),
  );
  const otherTab = h(
    "div",
    { class: "panel stack lone" },
    h("h1", {}, "You now play in another tab"),
    button("Play here", () => session.resume(), { class: "primary" }),
  );

  function drawSeats(names) {
    for (const [name, { element, leaving }] of seats) {
      if (names.includes(name)) continue;
      seats.delete(name);
      leaving.abort();
      element.remove();
    }
    for (const name of names.filter((each) => !seats.has(each))) {
      const leaving = new AbortController();
      seats.set(name, { ...createSeat(name, AbortSignal.any([signal, leaving.signal])), leaving });
      tables.append(seats.get(name).element);
      seats.get(name).element.scrollIntoView({ block: "nearest" });
    }
    for (const seat of seats.values()) seat.draw();
  }

  function draw() {
    const { ready, takenOver } = session;
    entrance.element.hidden = ready || takenOver;
    otherTab.hidden = !takenOver;
    hall.hidden = !ready;
    offer.hidden = !wanted || roomNames().includes(wanted);
    setText(problem, session.problem);
    setText(news, session.news);
    if (ready) identity.draw();
    else entrance.draw();
    drawSeats(ready ? roomNames() : []);
  }

  session.watch(draw, signal);
  draw();
  return {
    element: h("div", { class: "stack playing" }, problem, otherTab, entrance.element, hall),
    title: "Play poker",
    destroy: rooms.destroy,
  };
}
