// The replay of one game, `#/poker/game/ID`: the deal, each bet in its turn, and the showdown.

import { amount, h, put, userName } from "shared/dom.js";
import { getJson } from "shared/net.js";
import { notice, sentence } from "shared/parts.js";
import { STOP, createTransport } from "shared/transport.js";
import { roomAddress, ruleText } from "poker/live.js";
import { createTable, playerName, roomScene, showdownScene } from "poker/table.js";

const STEP_TIME = 1100;

function scenesOf(game, bets) {
  const seats = game.seats.map((seat) => seat.player);
  const after = (count) =>
    roomScene({
      pot: game.carried_in,
      min_bet: game.min_bet,
      seats,
      hands: game.seats.map((seat) => {
        const hasBet = bets.slice(0, count).includes(seat);
        return {
          player: seat.player,
          has_bet: hasBet,
          stake: seat.stake,
          left: seat.left && count === bets.length,
        };
      }),
    });
  return [
    ...Array.from({ length: bets.length + 1 }, (_, count) => after(count)),
    showdownScene(game),
  ];
}

function createReplay(game) {
  const bets = game.seats.filter((seat) => seat.bet_ms != null).sort((a, b) => a.bet_ms - b.bet_ms);
  const scenes = scenesOf(game, bets);
  const last = scenes.length - 1;
  const table = createTable();
  const moments = [
    ["Deal", 0],
    ...bets.map((seat) => [
      [playerName(seat.player), ` bets ${amount(seat.stake)}`],
      seat.bet_ms / 1000,
    ]),
    ["Showdown", game.ended - game.started],
  ].map(([label, seconds], index) =>
    h(
      "li",
      { onclick: () => (transport.pause(), seek(index)) },
      h("span", { class: "name" }, label),
      h("span", { class: "soft num" }, `${seconds.toFixed(1)} s`),
    ),
  );
  let step = 0;

  function seek(to) {
    step = Math.max(0, Math.min(to, last));
    table.show(scenes[step]);
    moments.forEach((moment, index) => (moment.ariaCurrent = index === step ? "step" : null));
    transport.show(step, last, moments[step].firstChild.textContent);
  }

  const transport = createTransport({
    seek,
    move: (by) => seek(step + by),
    advance() {
      seek(step + 1);
      return step === last ? STOP : STEP_TIME;
    },
    rewind() {
      if (step < last) return 0;
      seek(0);
      return STEP_TIME;
    },
  });
  seek(0);
  transport.play(STEP_TIME);

  const element = h(
    "div",
    { class: "room replay" },
    h("div", { class: "table-and-controls" }, table.element, transport.element),
    h(
      "aside",
      {},
      h(
        "div",
        { class: "panel facts" },
        h("h1", { class: "name" }, h("a", { href: roomAddress(game.room) }, userName(game.room))),
        h(
          "p",
          { class: "soft" },
          `${ruleText(game)} · ${new Date(game.started * 1000).toLocaleString()}`,
        ),
      ),
      h("ol", { class: "panel moments" }, moments),
    ),
  );
  return { element, destroy: transport.destroy };
}

export function gameView(id, signal) {
  const element = h("div");
  let replay = null;
  getJson(`poker/games/${id}`, signal).then(
    (game) => put(element, (replay = createReplay(game)).element),
    (error) => put(element, notice("Cannot show this game", sentence(error.message))),
  );
  return { element, title: `Game ${id}`, destroy: () => replay?.destroy() };
}
