// The tables of games, rooms and standings.

import { amount, h, userName } from "shared/dom.js";
import { createListing } from "shared/listing.js";
import { when } from "shared/parts.js";
import { roomAddress } from "poker/live.js";
import { playerName, winnersOf } from "poker/table.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact" });

const playerLink = (player) =>
  h("a", { href: `#/poker/player/${encodeURIComponent(player)}` }, playerName(player));

export const netText = (net) =>
  h(
    "strong",
    { class: net < 0 ? "loss" : net > 0 && "gain" },
    `${net < 0 ? "−" : net ? "+" : ""}${amount(Math.abs(net))}`,
  );

export const roomState = ({ hands, seats }) =>
  hands.length ? "betting" : (["empty", "waiting"][seats.length] ?? "next deal");

const gameLink = ({ id }) =>
  h("a", { href: `#/poker/game/${id}`, "aria-label": `Game ${id}` }, `#${id}`);

function winnerCell(game) {
  const links = winnersOf(game).map((seat) => playerLink(seat.player));
  if (links.length < 2) return links[0] ?? h("span", { class: "soft" }, "nobody");
  return ["Split between ", links.flatMap((link) => [" and ", link]).slice(1)];
}

const potCell = ({ pot }) =>
  h("span", { title: amount(pot) }, pot < 1e5 ? amount(pot) : SHORT.format(pot));

export const allGames = (signal, filter, size = 8) =>
  createListing({
    title: "Recent games",
    path: "poker/games",
    filter,
    field: "games",
    cursor: "before",
    size,
    signal,
    columns: [
      ["Game", "narrow"],
      ["Room"],
      ["Winner"],
      ["Pot", "num narrow wide-only"],
      ["Time", "when"],
    ],
    row: (game) => [
      gameLink(game),
      roomLink(game.room),
      winnerCell(game),
      potCell(game),
      when(game.ended),
    ],
    empty: "Finished games appear here, each with its replay.",
  });

export const gamesOf = (room, signal) =>
  createListing({
    title: "Earlier games",
    path: "poker/games",
    filter: { room },
    field: "games",
    cursor: "before",
    size: 8,
    signal,
    columns: [["Game", "narrow"], ["Winner"], ["Pot", "num narrow"]],
    row: (game) => [gameLink(game), winnerCell(game), potCell(game)],
    empty: "No recent game here.",
  });

export const standings = (signal) =>
  createListing({
    title: "Standings",
    path: "poker/standings",
    field: "standings",
    cursor: "from",
    size: 8,
    signal,
    columns: [
      ["#", "place"],
      ["Player"],
      ["Games", "num narrow"],
      ["Wins", "num narrow wide-only"],
      ["Net", "num net"],
    ],
    row: ({ place, player, games, wins, net }) => [
      place,
      playerLink(player),
      amount(games),
      amount(wins),
      netText(net),
    ],
    empty: "Only games between players who have logged in count here.",
  });

export const allPlayers = (signal) =>
  createListing({
    title: "Players",
    path: "poker/players",
    field: "players",
    cursor: "after",
    search: "Find a player",
    size: 25,
    signal,
    columns: [
      ["Player"],
      ["Games", "num narrow"],
      ["Wins", "num narrow wide-only"],
      ["Net", "num net"],
    ],
    row: ({ player, games, wins, net }) => [
      playerLink(player),
      amount(games),
      amount(wins),
      netText(net),
    ],
    empty: "Nobody has played yet.",
  });

// With `onPick`, a click on a room calls that instead of following the link.
function roomLink(name, { addressOf = roomAddress, onPick } = {}) {
  function onclick(event) {
    event.preventDefault();
    onPick(name);
  }
  return h("a", { href: addressOf(name), onclick: onPick && onclick }, userName(name));
}

export const allRooms = (signal, { size = 50, ...links } = {}) =>
  roomListing(
    { title: "Rooms", search: "Find a room", empty: "There is no room.", size, signal },
    links,
  );

export const roomsOf = (player, signal) =>
  roomListing({
    title: "Sits in",
    filter: { player, search: "" }, // A search, even an empty one, is sorted for people.
    empty: "No room at the moment.",
    size: 8,
    signal,
  });

const roomListing = (options, links) =>
  createListing({
    ...options,
    path: "poker/rooms",
    field: "rooms",
    cursor: "after",
    columns: [
      ["Room"],
      ["Players", "num narrow"],
      ["Minimum", "num net"],
      ["State", "num net wide-only"],
    ],
    row: (room) => [
      [
        roomLink(room.name, links),
        room.rule === "high-stakes" && [" ", h("span", { class: "badge" }, "high stakes")],
      ],
      room.seats.length,
      amount(room.min_bet),
      roomState(room),
    ],
  });
