// One room as its player sees it. The hand comes from the game; all else is on the public feed.

import { amount, h, put, setText, userName } from "shared/dom.js";
import { follow } from "shared/net.js";
import { bringIntoView, button, confirmFirst, invitation } from "shared/playing.js";
import { numberOf } from "poker/cards.js";
import { LiveRoom, createResult, feedPath, playAddress, ruleText } from "poker/live.js";
import { outcomeText, session } from "poker/session.js";
import { createCountdown, drawCards, playerName } from "poker/table.js";

const MULTIPLES = { original: [1, 2, 5, 10], "high-stakes": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] };
const GROUPS = { 2: "A pair of", 3: "Three", 4: "Four" };

function rankText(cards) {
  const numbers = cards.map(numberOf);
  const groups = numbers.map((n) => [numbers.filter((m) => m === n).length, n]);
  const [size, number] = groups.sort((a, b) => b[0] - a[0] || b[1] - a[1])[0];
  return size > 1 ? `${GROUPS[size]} ${number}s` : "No pair";
}

function chip(room, player, absence) {
  const hand = room.hands.find((each) => each.player === player && !each.left);
  const state = hand?.has_bet ? " ✓ has bet" : hand && !absence ? " …" : "";
  const remark = absence && h("strong", { class: "absence" }, ` · ${absence}`);
  return h("li", { class: hand?.has_bet && "ready" }, playerName(player), state, remark);
}

// Whoever leaves in mid-hand has no seat any more, but stays in view until the showdown.
const leaverChips = (room) =>
  room.hands
    .filter((hand) => hand.left && !room.seats.includes(hand.player))
    .map(({ player }) =>
      h("li", {}, playerName(player), h("strong", { class: "absence" }, " · has left this hand")),
    );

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
  // It stands below the bets, so that they do not move under a finger when it appears.
  const alone = h("p", { hidden: true }, "All the others have left. Your bet ends the hand.");
  const [countdown, result] = [createCountdown(), createResult()];
  const invite = h("div", { hidden: true }, invitation(playAddress(name), signal));
  const leave = button("Leave", askToLeave);
  const tools = [
    button("Invite", toggleInvitation),
    button("Add a bot", () => session.do("ADD_BOT", name, "strong")),
    leave,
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
      alone,
    ),
    h("div", { class: "stack" }, result.element, h("div", { class: "fields" }, tools), invite),
  );
  const ownSeat = () => session.state.rooms.find((each) => each.name === name);
  let [drawnCards, drawnPlayers, question] = [];

  function toggleInvitation() {
    invite.hidden = !invite.hidden;
    if (!invite.hidden) bringIntoView(invite);
  }

  // Without a hand `LEAVE_AFTER` leaves at once, and a deal that crosses it costs nothing.
  function askToLeave() {
    const { cards: hand, stake, leaving } = ownSeat();
    const afterHand = () => session.do("LEAVE_AFTER", name);
    if (!hand) return afterHand();
    const atStake = amount(stake ?? live.room.min_bet);
    const cost = `If you leave now, your stake of ${atStake} stays in the pot and you cannot win.`;
    const actions = leaving ? {} : { "Leave after this hand": afterHand };
    actions["Leave now"] = () => session.do("LEAVE_ROOM", name);
    question = confirmFirst("Leave in mid-hand?", cost, actions, "Stay", signal);
  }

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

  function headlineOf(room, { cards: hand, stake, result: last, leaving }) {
    if (hand) {
      const bet = stake ? `You bet ${amount(stake)}.` : "Your bet?";
      return `${rankText(hand)}. ${bet}${leaving ? " You leave after this hand." : ""}`;
    }
    if (room.seats.length < 2) return "Waiting for players: invite one, or add a bot.";
    return last ? `You ${outcomeText(last)}.` : "You are in the next game.";
  }

  function draw() {
    const [{ room }, own] = [live, ownSeat()];
    leave.disabled = !room;
    if (!room || !own) return;
    setText(facts, ruleText(room));
    if (drawnCards !== `${own.cards}`) {
      drawnCards = `${own.cards}`;
      put(cards, drawCards(own));
      question?.close(); // The cost that it names was that of the last hand.
    }
    setText(headline, headlineOf(room, own));
    setText(pot, room.pot ? `${amount(room.pot)} carried over` : "");
    drawBets(room, own);
    alone.hidden = !own.cards || room.hands.filter((hand) => !hand.left).length !== 1;
    countdown.show(live.secondsLeft, live.betTime);
    const absent = room.seats.map((player) => live.absenceOf(player));
    const shown = JSON.stringify([room.seats, room.hands, absent]);
    if (shown !== drawnPlayers) {
      drawnPlayers = shown;
      put(
        players,
        room.seats.map((player, index) => chip(room, player, absent[index])),
        leaverChips(room),
      );
    }
    result.show(live.lastGame);
  }

  follow(feedPath(name), { signal, onEvents: (events) => live.apply(events) });
  return { element, draw };
}
