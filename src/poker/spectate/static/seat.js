// One room as its player sees it. The hand comes from the game; all else is on the public feed.

import { amount, h, put, setText, userName } from "shared/dom.js";
import { follow } from "shared/net.js";
import { button, invitation } from "shared/playing.js";
import { numberOf } from "poker/cards.js";
import { LiveRoom, createResult, feedPath, playAddress, ruleText } from "poker/live.js";
import { session } from "poker/session.js";
import { createCountdown, drawCards, playerName } from "poker/table.js";

const MULTIPLES = { original: [1, 2, 5, 10], "high-stakes": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] };
const GROUPS = { 2: "A pair of", 3: "Three", 4: "Four" };

function rankText(cards) {
  const numbers = cards.map(numberOf);
  const groups = numbers.map((n) => [numbers.filter((m) => m === n).length, n]);
  const [size, number] = groups.sort((a, b) => b[0] - a[0] || b[1] - a[1])[0];
  return size > 1 ? `${GROUPS[size]} ${number}s` : "No pair";
}

function chip(room, player) {
  const hand = room.hands.find((each) => each.player === player && !each.left);
  const state = hand?.has_bet ? " ✓ has bet" : hand ? " …" : "";
  return h("li", { class: hand?.has_bet && "ready" }, playerName(player), state);
}

export function createSeat(name, signal) {
  const live = new LiveRoom(draw, signal);
  const [facts, cards, players] = [
    h("p", { class: "soft" }),
    h("div", { class: "cards" }),
    h("ul", { class: "chips" }),
  ];
  const [headline, pot] = [
    h("p", { class: "headline", role: "status" }),
    h("span", { class: "soft" }),
  ];
  const bets = h("div", { class: "bets", role: "group", "aria-label": "Your bet" });
  const [countdown, result] = [createCountdown(), createResult()];
  const invite = h("div", { hidden: true }, invitation(playAddress(name), signal));
  const tools = [
    button("Invite", () => (invite.hidden = !invite.hidden)),
    button("Add a bot", () => session.do("ADD_BOT", name, "strong")),
    button("Leave", () => session.do("LEAVE_ROOM", name)),
  ];
  const element = h(
    "section",
    { class: "own-seat stack", "aria-label": `Room ${name}` },
    h(
      "div",
      { class: "felt" },
      h("h2", {}, userName(name)),
      facts,
      cards,
      headline,
      bets,
      h("div", { class: "clock-and-pot" }, countdown.element, pot),
      players,
    ),
    h("div", { class: "stack" }, result.element, h("div", { class: "fields" }, tools), invite),
  );
  let [drawnCards, drawnPlayers] = [];

  function drawBets(room, own) {
    const stakes = MULTIPLES[room.rule].map((times) => times * room.min_bet);
    const bet = (stake) => () => session.do("BET", name, stake);
    if (!bets.firstChild)
      put(
        bets,
        stakes.map((stake) => button(amount(stake), bet(stake), { "aria-label": `Bet ${stake}` })),
      );
    stakes.forEach((stake, index) => {
      bets.children[index].ariaDisabled = !own.cards;
      bets.children[index].ariaPressed = own.stake === stake;
    });
  }

  function headlineOf(room, { cards: hand, stake, result: last }) {
    if (hand) return `${rankText(hand)}. ${stake ? `You bet ${amount(stake)}.` : "Your bet?"}`;
    if (room.seats.length < 2) return "Waiting for players: invite one, or add a bot.";
    return last
      ? `You ${last.won ? "won" : "lost"} ${amount(last.credits)}.`
      : "You are in the next game.";
  }

  function draw() {
    const [{ room }, own] = [live, session.state.rooms.find((each) => each.name === name)];
    if (!room || !own) return;
    setText(facts, ruleText(room));
    if (drawnCards !== (drawnCards = `${own.cards}`)) put(cards, drawCards(own));
    setText(headline, headlineOf(room, own));
    setText(pot, room.pot ? `${amount(room.pot)} carried over` : "");
    drawBets(room, own);
    countdown.show(live.secondsLeft, live.betTime);
    if (drawnPlayers !== (drawnPlayers = JSON.stringify([room.seats, room.hands])))
      put(
        players,
        room.seats.map((player) => chip(room, player)),
      );
    result.show(live.lastGame);
  }

  follow(feedPath(name), { signal, onEvents: (events) => live.apply(events) });
  return { element, draw };
}
