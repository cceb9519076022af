// A room as its feed tells it, for spectators and players alike.

import { amount, h, put } from "shared/dom.js";
import { serverTime } from "shared/net.js";
import { drawCards, outcomeText, playerName, potText } from "poker/table.js";

const TICK = 200;

export const roomAddress = (name) => `#/poker/room/${encodeURIComponent(name)}`;
export const playAddress = (name) => `#/poker/play${name ? `/${encodeURIComponent(name)}` : ""}`;
export const ruleText = ({ min_bet: least, rule }) =>
  `Minimum bet ${amount(least)} · ${rule === "high-stakes" ? "high stakes: only the highest bets contest the pot" : "original rule"}`;

export function feedPath(name, token) {
  const query = new URLSearchParams(token ? { token } : {});
  if (!/^\.\.?$/.test(name)) return `poker/${encodeURIComponent(name)}?${query}`;
  query.set("only", name); // A browser would take these two names for steps in the path.
  return `poker?${query}`;
}

export class LiveRoom {
  room = null;
  lastGame = null;
  betTime = 1;
  #deadline = 0;

  constructor(draw, signal) {
    this.draw = draw;
    const timer = setInterval(() => this.room && draw(), TICK);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get secondsLeft() {
    return this.room.hands.length ? Math.max(0, this.#deadline - serverTime()) / 1000 : null;
  }

  apply(events) {
    for (const event of events) {
      this.room = event.room ?? this.room;
      this.betTime = event.bet_time ?? this.betTime;
      if (event.time_left != null) this.#deadline = performance.now() + event.time_left * 1000;
      if (event.type === "showdown") this.lastGame = event.game;
      if (event.type === "bet") {
        const hand = this.room.hands.find(({ player }) => player === event.player);
        Object.assign(hand, { has_bet: true, stake: event.stake });
      }
    }
    this.draw();
  }

  forgetSecrets() {
    for (const hand of this.room?.hands ?? []) hand.cards = hand.stake = undefined;
    if (this.room) this.draw();
  }
}

// The last showdown, small enough to stand beside the next game.
export function createResult() {
  const element = h("section", { class: "panel last-game", hidden: true });
  let shown = null;

  const row = (seat) =>
    h(
      "li",
      { class: seat.payout > 0 && "winner" },
      h(
        "span",
        {},
        playerName(seat.player),
        h(
          "small",
          {},
          ` bet ${amount(seat.stake)}${seat.payout ? `, wins ${amount(seat.payout)}` : seat.left ? ", left" : ""}`,
        ),
      ),
      h("div", { class: "cards" }, drawCards(seat)),
    );

  function show(game) {
    if (shown === (shown = game)) return;
    element.hidden = false;
    put(
      element,
      h("h3", { class: "caption" }, h("a", { href: `#/poker/game/${game.id}` }, "Last game")),
      h(
        "p",
        {},
        h("strong", {}, `${outcomeText(game)}. `),
        `${amount(game.pot)} ${potText(game)}.`,
      ),
      h("ul", {}, game.seats.map(row)),
    );
  }

  return { element, show };
}
