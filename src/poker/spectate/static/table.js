// The table. It draws a scene: { seats, pot, caption, headline }, where a seat is
// { player, cards, hidden, status, tone, note, winning_cards }. The scenes are made here too.

import { amount, h, put, setText, userName } from "shared/dom.js";
import { cardBack, cardFace, numberOf } from "poker/cards.js";

const HAND_SIZE = 6;
const THINKING = "thinking…";

// `guest#7:ann` is a guest who calls itself ann.
function splitName(player) {
  const [, number, nickname] = player.match(/^guest#(\d+)(?::(.*))?$/su) ?? [];
  if (!number) return [player];
  return nickname ? [nickname, `guest ${number}`] : [`guest ${number}`];
}

// The mark comes first, so that cutting a long nickname cannot make a guest pass for an account.
export function playerName(player) {
  const [name, remark] = splitName(player);
  return [remark && h("small", { class: "guest" }, `${remark} `), userName(name)];
}

function isolated(player) {
  const [name, remark] = splitName(player);
  return `\u2068${name}\u2069${remark ? ` (${remark})` : ""}`;
}

export const winnersOf = (game) => game.seats.filter((seat) => seat.payout);

function openSeat({ player, has_bet: hasBet, left, cards, stake }) {
  const bet = stake == null ? "has bet" : `bets ${amount(stake)}`;
  const [status, tone] = left ? ["left", "gone"] : hasBet ? [`✓ ${bet}`, "ready"] : [THINKING];
  return { player, cards, hidden: !cards, status, tone };
}

export function roomScene(room, absenceOf = () => "") {
  const dealt = new Set(room.hands.map((hand) => hand.player));
  const waiting = room.seats.filter((player) => !dealt.has(player));
  const live = room.hands.filter((hand) => !hand.left);
  const leastStake = (hand) => (hand.has_bet && hand.stake) || room.min_bet;
  const idle = room.seats.length < 2 ? "Waiting for players" : "Waiting for the next deal";
  const seats = [
    ...room.hands.map(openSeat),
    ...waiting.map((player) => ({ player, status: dealt.size ? "next game" : "seated" })),
  ];
  function withAbsence(seat) {
    const note = absenceOf(seat.player);
    if (!note) return seat;
    return { ...seat, note, status: seat.status === THINKING ? "no bet" : seat.status };
  }
  return {
    seats: seats.map(withAbsence),
    pot: room.hands.reduce((pot, hand) => pot + leastStake(hand), room.pot),
    caption: `${dealt.size ? "or more " : ""}in the pot${room.pot ? `, ${amount(room.pot)} carried over` : ""}`,
    headline: dealt.size
      ? `${live.filter((hand) => hand.has_bet).length} of ${live.length} have bet`
      : idle,
  };
}

export const potText = ({ pot, carried_in: carried }) =>
  `in the pot${carried ? `: ${amount(pot - carried)} staked and ${amount(carried)} carried in` : ""}`;

// Why the winners have won, or why nobody has.
function reasonOf(game) {
  const [winner] = winnersOf(game);
  const stayed = game.seats.filter((seat) => !seat.left);
  const rivals = stayed.filter((seat) => !seat.outbid);
  const among = rivals.length < stayed.length ? ` among the ${rivals.length} highest bets` : "";
  if (!stayed.length) return "everybody has left";
  const someLeft = stayed.length < game.seats.length;
  if (!winner && among) return `there is no pair${among}`;
  if (!winner) return someLeft ? "nobody who stayed has a pair" : "nobody has a pair";
  if (game.rule === "high-stakes" && stayed.length === 1) return "as all the others have left";
  if (game.rule === "high-stakes" && rivals.length === 1) {
    const wasMatched = game.seats.some((seat) => seat.left && seat.stake >= winner.stake);
    return `with the highest bet${wasMatched ? " of those who stayed" : ""}`;
  }
  const rank = winner.rank.replace(/^pair/, "a pair");
  if (among) return `with ${rank}, the best hand${among}`;
  return `with ${rank}${someLeft ? ", the best hand of those who stayed" : ""}`;
}

export function outcomeText(game) {
  const winners = winnersOf(game);
  if (!winners.length) return `Nobody wins, since ${reasonOf(game)}: the pot carries over`;
  const names = new Intl.ListFormat("en").format(winners.map((seat) => isolated(seat.player)));
  const rest = game.carried_out ? `; ${amount(game.carried_out)} carried over` : "";
  const who = winners.length === 1 ? `${names} wins` : `Split between ${names}`;
  return `${who} ${reasonOf(game)}${rest}`;
}

export function fateOf({ payout, left, outbid }) {
  if (payout) return `wins ${amount(payout)}`;
  if (left) return "left";
  return outbid ? "outbid" : "";
}

export const showdownScene = (game) => ({
  seats: game.seats.map((seat) => ({
    ...seat,
    status: fateOf(seat),
    tone: seat.payout ? "winner" : seat.left || seat.outbid ? "gone" : null,
    note: `${seat.rank} · ${seat.bet_ms == null ? "no bet, stake" : "bet"}\u00a0${amount(seat.stake)}`,
  })),
  pot: game.pot,
  caption: potText(game),
  headline: outcomeText(game),
});

export function drawCards({ cards, hidden, winning_cards: winning = [] }) {
  if (hidden) return Array.from({ length: HAND_SIZE }, cardBack);
  const sorted = cards?.toSorted((a, b) => numberOf(b) - numberOf(a) || a.localeCompare(b));
  return sorted?.map((card) => cardFace(card, winning.includes(card)));
}

function createSeat(player) {
  const status = h("span", { class: "status" });
  const cards = h("div", { class: "cards" });
  const note = h("p", { class: "note" });
  const element = h(
    "div",
    {},
    h("header", {}, h("h2", { class: "name" }, playerName(player)), status),
    cards,
    note,
  );
  let drawn = null;

  function show(seat) {
    element.className = `seat ${seat.tone ?? ""}`;
    setText(status, seat.status ?? "");
    setText(note, seat.note ?? "");
    // Drawn again only when they change, since that plays their animation.
    if (drawn !== (drawn = `${seat.hidden} ${seat.cards} ${seat.winning_cards}`))
      put(cards, drawCards(seat));
  }

  return { element, show };
}

export function createCountdown() {
  const [seconds, bar] = [h("span"), h("span")];
  const attributes = { class: "countdown", role: "timer", hidden: true };
  const element = h("div", attributes, h("span", { class: "bar" }, bar), seconds);

  function show(left, total) {
    element.hidden = left == null;
    if (left == null) return;
    setText(seconds, `${Math.ceil(left)} s`);
    bar.style.setProperty("width", `${(left / total) * 100}%`);
  }

  return { element, show };
}

export function createTable() {
  let seats = new Map();
  let order = null;
  const rows = [h("div", { class: "seats" }), h("div", { class: "seats" })];
  const pot = h("strong");
  const caption = h("span");
  const headline = h("p", { class: "headline", role: "status" });
  const countdown = createCountdown();
  const element = h(
    "div",
    { class: "felt" },
    rows[0],
    h(
      "div",
      { class: "middle" },
      h("p", { class: "pot" }, pot, caption),
      headline,
      countdown.element,
    ),
    rows[1],
  );

  function arrange(players) {
    if (order === (order = players.join(" "))) return;
    seats = new Map(players.map((player) => [player, seats.get(player) ?? createSeat(player)]));
    const elements = [...seats.values()].map((seat) => seat.element);
    const half = Math.ceil(elements.length / 2);
    put(rows[0], elements.slice(0, half));
    put(rows[1], elements.slice(half));
    element.dataset.across = Math.min(half, 3);
  }

  return {
    element,
    show(scene) {
      arrange(scene.seats.map((seat) => seat.player));
      for (const seat of scene.seats) seats.get(seat.player).show(seat);
      setText(pot, amount(scene.pot));
      setText(caption, scene.caption);
      setText(headline, scene.headline);
    },
    showCountdown: countdown.show,
  };
}
