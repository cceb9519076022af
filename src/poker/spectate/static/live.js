// A room as its feed tells it, for spectators and players alike.

import { amount, h, put } from "shared/dom.js";
import { absences, getJson, serverTime } from "shared/net.js";
import { drawCards, fateOf, outcomeText, playerName, potText } from "poker/table.js";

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
  #away = new Map();
  #signal;

  constructor(draw, signal) {
    this.draw = draw;
    this.#signal = signal;
    const timer = setInterval(() => this.room && draw(), TICK);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  get secondsLeft() {
    return this.room.hands.length ? Math.max(0, this.#deadline - serverTime()) / 1000 : null;
  }

  // What to say of a player who is not at its page, or else nothing.
  absenceOf(player) {
    const deadline = this.#away.get(player);
    if (deadline === undefined) return "";
    if (deadline === null) return "away";
    return `has left, seat kept ${Math.max(0, Math.ceil((deadline - serverTime()) / 1000))} s`;
  }

  // A snapshot has no showdown, so after a reload the last one comes from the records.
  async #fetchLastGame() {
    const query = new URLSearchParams({ room: this.room.name, limit: 1 });
    const { games } = await getJson(`poker/games?${query}`, this.#signal).catch(() => ({}));
    if (!games?.length || games[0].id <= this.lastGame?.id) return;
    this.lastGame = games[0];
    this.draw();
  }

  apply(events) {
    for (const event of events) {
      if (event.room) this.#away = absences(event.room.away, event.time);
      this.room = event.room ?? this.room;
      this.betTime = event.bet_time ?? this.betTime;
      if (event.time_left != null) this.#deadline = performance.now() + event.time_left * 1000;
      if (event.type === "snapshot" && event.room) this.#fetchLastGame();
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

function stakeText(seat) {
  const stake = ` ${seat.bet_ms == null ? "no bet, stake" : "bet"} ${amount(seat.stake)}`;
  return fateOf(seat) ? `${stake}, ${fateOf(seat)}` : stake;
}

// The last showdown, small enough to stand beside the next game.
export function createResult() {
  const element = h("section", { class: "panel last-game", hidden: true });
  let shown = null;

  const row = (seat) =>
    h(
      "li",
      { class: seat.payout > 0 && "winner" },
      h("span", {}, playerName(seat.player), h("small", { class: "fate" }, stakeText(seat))),
      h("div", { class: "cards" }, drawCards(seat)),
    );

  function show(game) {
    if (game === shown) return;
    shown = game;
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
