// The view of one room: `#/poker/room/NAME`.

import { h, put, setText, userName } from "shared/dom.js";
import { follow } from "shared/net.js";
import { createMessages, sentence } from "shared/parts.js";
import { canPlay, foldedInvitation } from "shared/playing.js";
import { gamesOf } from "poker/listings.js";
import { LiveRoom, createResult, feedPath, playAddress, ruleText } from "poker/live.js";
import { createTable, roomScene, showdownScene } from "poker/table.js";

const RETRY_TIME = 2000; // For a room that is not there.
const WITHHELD = "Deals, bets and their answers appear at the showdown.";

// The token lasts as long as the tab, and stays out of the address that a projector shows.
function createRefereeForm(onChange) {
  const input = h("input", {
    type: "password",
    autocomplete: "off",
    "aria-label": "Referee's token",
    placeholder: "Token",
  });
  const button = h("button", {});
  const mark = h("span", { class: "badge bad", role: "status" });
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
    setToken(input.hidden ? "" : input.value.trim());
  }

  function setToken(token, refusal) {
    sessionStorage.setItem("referee", token);
    input.value = "";
    element.open ||= Boolean(refusal);
    element.hidden &&= !refusal;
    draw(refusal);
    onChange();
  }

  function draw(refusal) {
    input.hidden = Boolean(sessionStorage.getItem("referee"));
    mark.hidden = !input.hidden && !refusal;
    setText(mark, refusal ? "The referee's view is off" : "Referee's view: hands are shown");
    setText(button, input.hidden ? "Hide the hands" : "Show the hands");
    setText(
      remark,
      refusal ?? (input.hidden ? "Keep this screen from the players." : "See hands and bets live."),
    );
  }

  draw();
  return { element, mark, refuse: (reason) => setToken("", reason) };
}

export function roomView(name, signal) {
  const [table, result, messages] = [createTable(), createResult(), createMessages()];
  const live = new LiveRoom(draw, signal);
  const games = gamesOf(name, signal);
  const referee = createRefereeForm(() => (live.forgetSecrets(), messages.clear(), connect()));
  const facts = h("p", { class: "soft" });
  const absent = h("p", { class: "panel empty", hidden: true });
  const sitDown =
    canPlay && h("p", {}, h("a", { class: "button", href: playAddress(name) }, "Sit down"));
  const aside = h(
    "aside",
    {},
    h("div", { class: "panel facts" }, h("h1", {}, userName(name)), facts, referee.mark, sitDown),
    canPlay && foldedInvitation("Invite", playAddress(name), signal),
    result.element,
    games.element,
    messages.element,
    referee.element,
  );
  let connection = null;

  // The last showdown fills the table only until the next deal.
  function draw() {
    const { room, lastGame } = live;
    const between = lastGame && !room.hands.length && room.seats.length > 1;
    const absenceOf = (player) => live.absenceOf(player);
    table.show(between ? showdownScene(lastGame) : roomScene(room, absenceOf));
    table.showCountdown(live.secondsLeft, live.betTime);
    result.show(lastGame);
  }

  function onEvents(events) {
    const [first] = events;
    if (first.type === "snapshot") {
      [absent.hidden, table.element.hidden] = [true, false];
      referee.element.hidden &&= !first.has_referee;
      setText(facts, `${ruleText(first.room)} · ${first.bet_time} s to bet`);
    }
    live.apply(events);
    messages.add(events, sessionStorage.getItem("referee") ? "" : WITHHELD);
    if (events.some(({ type }) => type === "snapshot" || type === "showdown")) games.refresh();
  }

  function connect() {
    const token = sessionStorage.getItem("referee");
    connection?.abort();
    const own = (connection = new AbortController());
    const ended = AbortSignal.any([signal, own.signal]);
    function gone(reason) {
      [absent.hidden, table.element.hidden] = [false, true];
      put(absent, sentence(reason), " It will be shown here once it is made.");
      setTimeout(() => ended.aborted || connect(), RETRY_TIME);
    }
    follow(feedPath(name, token), {
      signal: ended,
      onEvents,
      onEnd: gone,
      onRefused: ({ message }, status) =>
        token && status === 403 ? referee.refuse(sentence(message)) : gone(message),
    });
  }

  table.element.hidden = true;
  games.refresh();
  connect();
  const element = h("div", { class: "room" }, h("div", {}, table.element, absent), aside);
  return { element, title: `Room ${name}` };
}
