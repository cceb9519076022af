// EASYPOKER on the page: its block on the front page, and the way to its views.

import { amount, counted, h, put, setText, userName } from "shared/dom.js";
import { polledView, recordHeading, stillView } from "shared/listing.js";
import { createTiles } from "shared/parts.js";
import { canPlay, foldedInvitation, savedState } from "shared/playing.js";
import { gameView } from "poker/game.js";
import {
  allGames,
  allPlayers,
  allRooms,
  netText,
  roomState,
  roomsOf,
  standings,
} from "poker/listings.js";
import { playAddress, roomAddress } from "poker/live.js";
import { playView } from "poker/play.js";
import { playerName } from "poker/table.js";
import { roomView } from "poker/room.js";

const STANDARD_PORT = 3000;
const SEATS = 6;

function hasSeatIn(room) {
  const own = canPlay && savedState("poker");
  return Boolean(own?.key) && own.rooms.some(({ name }) => name === room);
}

function createTile({ name }) {
  const isOwn = hasSeatIn(name);
  const state = h("span", { class: "badge" });
  const places = Array.from({ length: SEATS }, () => h("span"));
  const facts = h("span", { class: "soft" });
  const element = h(
    "a",
    { class: "panel tile room-tile", href: isOwn ? playAddress(name) : roomAddress(name) },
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
    setText(state, isOwn ? "your seat" : roomState(room));
    state.classList.toggle("good", room.hands.length > 0);
    const rule = room.rule === "high-stakes" ? " · high stakes" : "";
    const pot = room.pot ? ` · pot ${amount(room.pot)}` : "";
    setText(
      facts,
      `${counted(room.seats.length, "player")} · minimum ${amount(room.min_bet)}${rule}${pot}`,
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
    h(
      "nav",
      {},
      canPlay && h("a", { class: "button", href: playAddress() }, "Play poker"),
      h("a", { href: "#/poker/rooms" }, "Rooms"),
      h("a", { href: "#/poker/players" }, "Players"),
    ),
    canPlay && foldedInvitation("Invite to poker", playAddress(), signal),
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

function playerView(player, signal) {
  const describe = ({ games, wins, net }) => [
    `${counted(games, "game")}, ${counted(wins, "win")}, net `,
    netText(net),
  ];
  const heading = recordHeading("poker", player, playerName(player), describe, signal);
  const listings = [roomsOf(player, signal), allGames(signal, { player }, 25)];
  return stillView("Player", listings, signal, heading);
}

export function view([kind, ...rest], signal) {
  const key = rest.join("/");
  if (kind === "play" && canPlay) return playView(key, signal);
  if (kind === "players" && !key) return stillView("Players", [allPlayers(signal)], signal);
  if (kind === "player" && key) return playerView(key, signal);
  if (kind === "rooms" && !key) return polledView(allRooms(signal), "Rooms");
  if (kind === "room" && key) return roomView(key, signal);
  if (kind === "game" && /^\d+$/.test(key)) return gameView(key, signal);
  return undefined;
}
