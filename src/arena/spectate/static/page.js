// Kutyaszorító on the page: its block on the front page, and the way to its views.

import { amount, counted, h, put, setText, userName } from "shared/dom.js";
import { createListing, polledView, recordHeading, stillView } from "shared/listing.js";
import { createTiles, when } from "shared/parts.js";
import { canPlay } from "shared/playing.js";
import { createBoard, pieceIcon } from "arena/board.js";
import { latestView } from "arena/latest.js";
import { matchView } from "arena/match.js";
import { playView } from "arena/play.js";
import { faultWord } from "arena/rounds.js";
import { ownSeatAddress } from "arena/sitting.js";

const STANDARD_PORT = 10000;

const PAST_THE_END = 9999; // No round has so many turns.

const matchLink = ({ id, started, ended, departure, faulty_rounds: [faulty] = [] }) => [
  h("a", { href: `#/arena/${id}`, "aria-label": `Match ${id}` }, `#${id}`),
  h("small", { class: "soft when-beneath" }, when(ended ?? started)),
  faulty &&
    h(
      "a",
      { class: "badge bad", href: `#/arena/${id}/${faulty}/${PAST_THE_END}` },
      faultWord(departure).toLowerCase(),
    ),
];

const botLink = (name) =>
  h("a", { href: `#/arena/bot/${encodeURIComponent(name)}` }, userName(name));

function matchRow(match) {
  const name = (player) =>
    h(match.winner === player ? "strong" : "span", {}, botLink(match.players[player - 1]));
  const score =
    match.status === "aborted" ? h("span", { class: "badge" }, "aborted") : match.score.join(" – ");
  return [matchLink(match), name(1), score, name(2), when(match.ended ?? match.started)];
}

const matchListing = (options) =>
  createListing({
    field: "matches",
    columns: [
      ["Match", "narrow"],
      ["Player 1", "num"],
      ["Score", "result"],
      ["Player 2"],
      ["Time", "when"],
    ],
    row: matchRow,
    ...options,
  });

const resultListing = (signal, size, filter) =>
  matchListing({
    title: "Recent results",
    path: "arena/matches",
    cursor: "before",
    filter,
    size,
    signal,
    empty: "Finished matches appear here, each with its replay.",
  });

const botListing = (signal) =>
  createListing({
    title: "Bots and people",
    path: "arena/players",
    field: "players",
    cursor: "after",
    search: "Find a player",
    size: 6,
    signal,
    columns: [["Name"], ["Won", "num narrow"], ["Drawn", "num narrow"], ["Lost", "num narrow"]],
    row: (bot) => [botLink(bot.player), ...[bot.wins, bot.draws, bot.losses].map(amount)],
    empty: "No match has been finished.",
  });

function botView(player, signal) {
  const describe = ({ matches, wins, draws, losses }) =>
    `${counted(matches, "match", "matches")}: ${amount(wins)} won, ${amount(draws)} drawn, ${amount(losses)} lost`;
  const heading = recordHeading("arena", player, userName(player), describe, signal);
  const listings = [liveListing(signal, { player }), resultListing(signal, 50, { player })];
  return stillView(player, listings, signal, heading);
}

function createTile({ id, started, players, settings }) {
  const ownSeat = canPlay && ownSeatAddress({ id, started });
  const board = createBoard(settings.size, { labelled: false });
  const scores = players.map(() => h("strong"));
  const progress = h("span", { class: "soft progress" });
  const element = h(
    "a",
    { class: "panel tile match-tile", href: ownSeat || `#/arena/${id}` },
    board.element,
    progress,
    players.map((name, index) =>
      h("span", {}, pieceIcon(index + 1), userName(name), scores[index]),
    ),
  );

  function update(match) {
    scores.forEach((score, index) => setText(score, match.score[index]));
    element.classList.toggle("no-round", !match.board && !progress.textContent);
    if (!match.board) return;
    board.show(match.board);
    const round = `round ${amount(match.board.round)} of ${amount(settings.rounds)}`;
    setText(progress, ownSeat ? "Your match: return to your seat" : `#${id} · ${round}`);
  }

  return { element, update };
}

function invitation(port) {
  if (port == null) return ["No match is being played."];
  const command = `arena bot${port === STANDARD_PORT ? "" : ` --port ${port}`}`;
  return [
    `No match is being played. Connect two bots to port ${port}, such as `,
    h("code", {}, command),
    ".",
  ];
}

export function front(signal) {
  const counts = h("span", { class: "soft" });
  const tiles = createTiles((match) => `${match.id} ${match.started}`, createTile);
  const empty = h("p", { class: "empty", hidden: true });
  const more = h("a", { href: "#/arena/live", hidden: true });
  const results = resultListing(signal, 8);
  const element = h(
    "section",
    { class: "block" },
    h("header", {}, h("h2", {}, "Kutyaszorító (Isola)"), counts),
    h(
      "nav",
      {},
      canPlay && h("a", { class: "button", href: "#/arena/play" }, "Play Isola"),
      h("a", { href: "#/arena/matches" }, "Bots and matches"),
      h("a", { href: "#/arena/latest" }, "Follow the latest"),
    ),
    tiles.element,
    empty,
    more,
    results.element,
  );
  let ended = null;

  function update(summary) {
    const waiting = summary.waiting ? ` · ${counted(summary.waiting, "bot")} waiting` : "";
    setText(counts, counted(summary.live, "live match", "live matches") + waiting);
    tiles.update(summary.matches);
    empty.hidden = summary.live > 0;
    put(empty, invitation(summary.port));
    more.hidden = summary.live <= summary.matches.length;
    setText(more, `All ${amount(summary.live)} live matches`);
    if (ended !== (ended = summary.ended)) results.refresh();
  }

  return { element, update };
}

const liveListing = (signal, filter) =>
  matchListing({
    title: "Live matches",
    path: "arena/live",
    cursor: "after",
    filter,
    size: 50,
    signal,
    empty: "No match is being played.",
  });

// Whoever opens her own match as a spectator is shown the way back to her seat.
function withWayToSeat(watched, id, signal) {
  if (!ownSeatAddress({ id })) return watched;
  const way = h("p", { hidden: true });
  function offer(match) {
    const href = match.status === "running" && ownSeatAddress(match);
    way.hidden = !href;
    put(way, h("a", { class: "button", href }, "Return to your seat"));
  }
  // If there is no such match, the view below says so.
  getJson(`arena/matches/${id}`, signal).then(offer, () => {});
  return { ...watched, element: h("div", { class: "stack" }, way, watched.element) };
}

export function view(segments, signal) {
  const [kind, ...rest] = segments;
  if (kind === "play" && canPlay) return playView(rest, signal);
  if (kind === "bot" && rest.length) return botView(rest.join("/"), signal);
  if (segments.join() === "matches")
    return stillView("Bots and matches", [botListing(signal), resultListing(signal, 50)], signal);
  if (segments.join() === "live") return polledView(liveListing(signal), "Live matches");
  if (segments.join() === "latest") return latestView(signal);
  if (!/^\d+(,[1-9]\d{0,14}(,\d+)?)?$/.test(segments.join())) return undefined;
  const [round, step] = segments.slice(1).map(Number);
  const watched = matchView(segments[0], { round, step }, signal);
  return canPlay ? withWayToSeat(watched, Number(segments[0]), signal) : watched;
}
