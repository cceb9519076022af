// The view of one room: `#/poker/room/NAME`.

import { amount, h, put, setText, userName } from "shared/dom.js";
import { follow } from "shared/net.js";
import { createMessages, notice, sentence } from "shared/parts.js";
import { gamesOf } from "poker/listings.js";
import { createTable, roomScene, showdownScene } from "poker/table.js";

const SHOWDOWN_TIME = 5000;
const WITHHELD = "Deals, bets and their answers appear at the showdown.";

// A showdown stays up while the room plays on. Of those that end meanwhile, the last comes next.
function createStage() {
  const table = createTable();
  let room = null;
  let deadline = 0;
  let betTime = 1;
  let shown = null;
  let next = null;
  let heldUntil = 0;

  function draw() {
    const now = performance.now();
    if (now >= heldUntil && next) [shown, next, heldUntil] = [next, null, now + SHOWDOWN_TIME];
    if (now >= heldUntil && (room.hands.length || room.seats.length < 2)) shown = null;
    table.show(shown ? showdownScene(shown) : roomScene(room));
    table.showCountdown(
      !shown && room.hands.length ? Math.max(0, deadline - now) / 1000 : null,
      betTime,
    );
  }

  function apply(event) {
    room = event.room ?? room;
    betTime = event.bet_time ?? betTime;
    if (event.time_left != null) deadline = performance.now() + event.time_left * 1000;
    if (event.type === "showdown") next = event.game;
    if (event.type === "bet") {
      const hand = room.hands.find(({ player }) => player === event.player);
      Object.assign(hand, { has_bet: true, stake: event.stake });
    }
  }

  const timer = setInterval(() => room && draw(), 200);
  return { element: table.element, apply, draw, destroy: () => clearInterval(timer) };
}

// The token lasts as long as the tab, and stays out of the address that a projector shows.
function createRefereeForm(onChange) {
  const input = h("input", {
    type: "password",
    autocomplete: "off",
    "aria-label": "Referee's token",
    placeholder: "Token",
  });
  const button = h("button", {});
  const remark = h("p", { class: "soft", role: "status" });
  const element = h(
    "details",
    { class: "panel referee", hidden: true },
    h("summary", { class: "caption" }, "Referee"),
    remark,
    h("form", { onsubmit }, input, button),
  );

  function onsubmit(event) {
    event.preventDefault();
    setToken(input.hidden ? "" : input.value);
  }

  function setToken(token, refusal) {
    sessionStorage.setItem("referee", token);
    input.value = "";
    draw(refusal);
    onChange();
  }

  function draw(refusal) {
    input.hidden = Boolean(sessionStorage.getItem("referee"));
    setText(button, input.hidden ? "Hide the hands" : "Show the hands");
    setText(
      remark,
      refusal ?? (input.hidden ? "Keep this screen from the players." : "See hands and bets live."),
    );
  }

  draw();
  return { element, refuse: (reason) => setToken("", reason) };
}

function feedPath(name, token) {
  const query = new URLSearchParams(token ? { token } : {});
  if (!/^\.\.?$/.test(name)) return `poker/${encodeURIComponent(name)}?${query}`;
  query.set("only", name); // A browser would take these two names for steps in the path.
  return `poker?${query}`;
}

export function roomView(name, signal) {
  const stage = createStage();
  const games = gamesOf(name, signal);
  const messages = createMessages();
  const referee = createRefereeForm(connect);
  const facts = h("p", { class: "soft" });
  const element = h("div");
  const layout = h(
    "div",
    { class: "room" },
    stage.element,
    h(
      "aside",
      {},
      h("div", { class: "panel facts" }, h("h1", { class: "name" }, userName(name)), facts),
      games.element,
      messages.element,
      referee.element,
    ),
  );
  let connection = null;

  function onEvents(events) {
    const [first] = events;
    if (first.type === "snapshot") {
      if (!layout.parentNode) put(element, layout);
      referee.element.hidden = !first.has_referee;
      setText(facts, `Minimum bet ${amount(first.room.min_bet)} · ${first.bet_time} s to bet`);
    }
    events.forEach(stage.apply);
    stage.draw();
    messages.add(events, sessionStorage.getItem("referee") ? "" : WITHHELD);
    if (events.some(({ type }) => type === "snapshot" || type === "showdown")) games.refresh();
  }

  function connect() {
    const token = sessionStorage.getItem("referee");
    const gone = (reason) => put(element, notice("Cannot show this room", sentence(reason)));
    connection?.abort();
    connection = new AbortController();
    follow(feedPath(name, token), {
      signal: connection.signal,
      onEvents,
      onEnd: gone,
      onRefused: ({ message }, status) =>
        token && status === 403 ? referee.refuse(sentence(message)) : gone(message),
    });
  }

  connect();
  return {
    element,
    title: `Room ${name}`,
    destroy() {
      connection.abort();
      stage.destroy();
    },
  };
}
