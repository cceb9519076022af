// EASYPOKER on the page: its block on the front page, and the way to its views.

import { amount, counted, h, put, setText, userName } from "shared/dom.js";
import { createTiles, polledView } from "shared/parts.js";
import { gameView } from "poker/game.js";
import { allGames, allRooms, roomAddress, roomState, standings } from "poker/listings.js";
import { roomView } from "poker/room.js";

const STANDARD_PORT = 3000;
const SEATS = 6;

function createTile({ name }) {
  const state = h("span", { class: "badge" });
  const places = Array.from({ length: SEATS }, () => h("span"));
  const facts = h("span", { class: "soft name" });
  const element = h(
    "a",
    { class: "panel tile room-tile", href: roomAddress(name) },
    h("strong", { class: "name" }, userName(name)),
    state,
    h("span", { class: "places" }, places),
    facts,
  );

  function update(room) {
    const bettors = room.hands.filter((hand) => hand.has_bet).map((hand) => hand.player);
    places.forEach((place, index) => {
      const player = room.seats[index];
      place.className = bettors.includes(player) ? "taken ready" : player ? "taken" : "";
    });
    setText(state, roomState(room));
    state.classList.toggle("good", room.hands.length > 0);
    const pot = room.pot ? ` · pot ${amount(room.pot)}` : "";
    setText(
      facts,
      `${counted(room.seats.length, "player")} · minimum ${amount(room.min_bet)}${pot}`,
    );
  }

  return { element, update };
}

export function front(signal) {
  const counts = h("span", { class: "soft" });
  const tiles = createTiles((room) => room.name, createTile);
  const empty = h("p", { class: "empty", hidden: true });
  const more = h("a", { href: "#/poker/rooms", hidden: true });
  const listings = [allGames(signal), standings(signal)];
  const element = h(
    "section",
    { class: "block" },
    h("header", {}, h("h2", {}, "EASYPOKER"), counts),
    tiles.element,
    empty,
    more,
    listings.map((listing) => listing.element),
  );
  let ended = null;

  function update(summary) {
    const command = `poker play${summary.port === STANDARD_PORT ? "" : ` --port ${summary.port}`}`;
    setText(
      counts,
      `${counted(summary.total, "room")} · ${counted(summary.playing, "game")} in play`,
    );
    tiles.update(summary.rooms);
    empty.hidden = summary.total > 0;
    put(empty, "There is no room yet. Open one with ", h("code", {}, command), ".");
    more.hidden = summary.total <= summary.rooms.length;
    setText(more, `All ${amount(summary.total)} rooms`);
    if (ended !== (ended = summary.ended)) listings.forEach((listing) => listing.refresh());
  }

  return { element, update };
}

export function view([kind, key, ...rest], signal) {
  if (kind === "rooms" && !key) return polledView(allRooms(signal), "Rooms");
  if (kind === "room" && key) return roomView([key, ...rest].join("/"), signal);
  if (kind === "game" && /^\d+$/.test(key)) return gameView(key, signal);
  return undefined;
}
