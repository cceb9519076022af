// The tables of games, rooms and standings.

import { amount, h, userName } from "shared/dom.js";
import { createListing, when } from "shared/parts.js";
import { playerName, winnersOf } from "poker/table.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact" });

export const roomAddress = (name) => `#/poker/room/${encodeURIComponent(name)}`;

export const roomState = ({ hands, seats }) =>
  hands.length ? "betting" : (["empty", "waiting"][seats.length] ?? "next deal");

const gameLink = ({ id }) =>
  h("a", { href: `#/poker/game/${id}`, "aria-label": `Game ${id}` }, `#${id}`);

function winnerCell(game) {
  const [first, ...others] = winnersOf(game);
  if (!first) return h("span", { class: "soft" }, "nobody");
  return [playerName(first.player), others.length > 0 && ` +${others.length}`];
}

const potCell = ({ pot }) =>
  h("span", { title: amount(pot) }, pot < 1e5 ? amount(pot) : SHORT.format(pot));

export const allGames = (signal) =>
  createListing({
    title: "Recent games",
    path: "poker/games",
    field: "games",
    cursor: "before",
    size: 8,
    signal,
    columns: [["Game", "narrow"], ["Room"], ["Winner"], ["Pot", "num narrow"], ["Time", "when"]],
    row: (game) => [
      gameLink(game),
      userName(game.room),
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
      ["Place", "narrow"],
      ["Player"],
      ["Games", "num narrow"],
      ["Wins", "num narrow"],
      ["Net", "num net"],
    ],
    row: ({ place, player, games, wins, net }) => [
      place,
      userName(player),
      amount(games),
      amount(wins),
      h(
        "strong",
        { class: net < 0 ? "loss" : "gain" },
        `${net < 0 ? "−" : "+"}${amount(Math.abs(net))}`,
      ),
    ],
    empty: "Only games between players who have logged in count here.",
  });

export const allRooms = (signal) =>
  createListing({
    title: "Rooms",
    path: "poker/rooms",
    field: "rooms",
    cursor: "after",
    size: 50,
    signal,
    columns: [["Room"], ["Players", "num narrow"], ["Minimum", "num net"], ["State", "num net"]],
    row: (room) => [
      h("a", { href: roomAddress(room.name) }, userName(room.name)),
      room.seats.length,
      amount(room.min_bet),
      roomState(room),
    ],
    empty: "There is no room.",
  });
