// Playing: `#/poker/play`, and `#/poker/play/ROOM`, which also sits down in that room.

import { amount, h, put, setText, userName } from "shared/dom.js";
import { polledView } from "shared/listing.js";
import { field, form, nameInput } from "shared/playing.js";
import { allRooms } from "poker/listings.js";
import { playAddress } from "poker/live.js";
import { createSeat } from "poker/seat.js";
import { session } from "poker/session.js";

const oneWord = (text) => text.trim().replace(/\s+/g, "_");

function createEntrance(room) {
  const name = nameInput();
  const password = h("input", {
    type: "password",
    autocomplete: "current-password",
    pattern: "\\S*",
    title: "One word",
  });
  function enter() {
    localStorage.nickname = name.value.trim();
    session.begin(oneWord(name.value), password.value);
    password.value = "";
  }
  return h(
    "div",
    { class: "panel stack lone" },
    h("h1", {}, room ? ["Play in ", userName(room)] : "Play EASYPOKER"),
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
}

function createRoomForm() {
  const name = h("input", { required: true, maxlength: 64, autocapitalize: "none" });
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
  const [who, problem] = [h("p", { class: "soft" }), h("p", { class: "problem", role: "alert" })];
  const [entrance, tables] = [createEntrance(wanted), h("div", { class: "own-seats" })];
  const rooms = polledView(allRooms(signal, playAddress, 8));
  const hall = h("div", { class: "stack" }, tables, who, rooms.element, createRoomForm());

  function drawSeats() {
    const names = session.state.rooms.map(({ name }) => name);
    for (const [name, { element, leaving }] of seats)
      if (!names.includes(name) && seats.delete(name)) (leaving.abort(), element.remove());
    for (const name of names.filter((each) => !seats.has(each))) {
      const leaving = new AbortController();
      seats.set(name, { ...createSeat(name, AbortSignal.any([signal, leaving.signal])), leaving });
      tables.append(seats.get(name).element);
      seats.get(name).element.scrollIntoView({ block: "nearest" });
    }
    for (const seat of seats.values()) seat.draw();
  }

  function draw() {
    const { ready, state } = session;
    [entrance.hidden, hall.hidden] = [ready, !ready];
    setText(problem, session.problem);
    if (!ready) return;
    put(
      who,
      "You are ",
      userName(state.name),
      `, with a balance of ${amount(state.balance ?? 0)}.`,
    );
    drawSeats();
    if (!wanted || !session.online) return;
    history.replaceState(null, "", playAddress()); // Or a reload would undo leaving.
    const room = wanted;
    wanted = null;
    session.do("JOIN_ROOM", room);
  }

  session.watch(draw, signal);
  draw();
  return {
    element: h("div", { class: "stack playing" }, problem, entrance, hall),
    title: "Play",
    destroy: rooms.destroy,
  };
}
