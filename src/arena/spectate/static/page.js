// Kutyaszorító on the page: its block on the front page, and the way to its views.

import { amount, counted, h, put, setText, userName } from "shared/dom.js";
import { createListing, polledView, recordHeading, stillView } from "shared/listing.js";
import { createTiles, when } from "shared/parts.js";
import { canPlay } from "shared/playing.js";
import { createBoard, pieceIcon } from "arena/board.js";
import { latestView } from "arena/latest.js";
import { matchView } from "arena/match.js";
import { playView } from "arena/play.js";

const STANDARD_PORT = 10000;

const PAST_THE_END = 9999; // No round has so many turns.

const matchLink = ({ id, started, ended, faulty_rounds: [faulty] = [] }) => [
  h("a", { href: `#/arena/${id}`, "aria-label": `Match ${id}` }, `#${id}`),
  h("small", { class: "soft when-beneath" }, when(ended ?? started)),
  faulty &&
    h("a", { class: "badge bad", href: `#/arena/${id}/${faulty}/${PAST_THE_END}` }, "fault"),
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
    title: "Bots",
    path: "arena/players",
    field: "players",
    cursor: "after",
    search: "Find a bot",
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
  return stillView(player, [resultListing(signal, 50, { player })], signal, heading);
}

function createTile({ id, players, settings }) {
  const board = createBoard(settings.size, { labelled: false });
  const scores = players.map(() => h("strong"));
  const progress = h("span", { class: "soft progress" });
  const element = h(
    "a",
    { class: "panel tile match-tile", href: `#/arena/${id}` },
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
    setText(progress, `#${id} · round ${amount(match.board.round)} of ${amount(settings.rounds)}`);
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
    h("header", {}, h("h2", {}, "Kutyaszorító"), counts),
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

const liveListing = (signal) =>
  matchListing({
    title: "Live matches",
    path: "arena/live",
    cursor: "after",
    size: 50,
    signal,
    empty: "No match is being played.",
  });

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
  return matchView(segments[0], { round, step }, signal);
}
