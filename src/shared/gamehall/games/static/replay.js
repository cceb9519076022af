// The replay of a game of one's own. It shows the pictures that the rules drew during the match.
//
// An SVG picture is only ever the source of an <img>, where a browser runs no script and fetches
// nothing. A text is only ever a text node.

import { h, put, userName } from "shared/dom.js";
import { STOP, createTransport } from "shared/transport.js";

const MOVE_TIME = 750;
const RESULT_TIME = 2600;

// With `faultIn`, it opens at the end of that round, where the fault is.
export function replay({ match, rounds }, { faultIn } = {}) {
  if (!rounds.length) return { element: h("p", {}, "No round was played."), destroy() {} };
  let round = rounds[0];
  let pictures = [];
  let step = 0; // So many moves have been made.
  let wanted = null; // The round that was asked for last. Its pictures may still be unpacked.

  const picture = h("div", { class: "picture" });
  const sides = h("div", { class: "players" });
  const result = h("div", { class: "panel result", role: "status" });
  const rows = h("tbody");
  const titles = ["Move", "Player", "Played", "Seconds"].map((title) => h("th", {}, title));
  const moves = h(
    "div",
    { class: "panel moves", tabindex: 0, role: "region", "aria-label": "Moves" },
    h("table", {}, h("thead", {}, h("tr", {}, titles)), rows),
  );
  const chooser = h(
    "select",
    { "aria-label": "Round", onchange: () => open(rounds[chooser.selectedIndex], 0) },
    rounds.map(({ number, faults }) =>
      h("option", {}, `Round ${number}${faults.length ? ", with a fault" : ""}`),
    ),
  );
  const neighbour = (by) => rounds[rounds.indexOf(round) + by];
  const transport = createTransport({
    advance,
    move,
    seek,
    async rewind() {
      if (step < round.moves.length || neighbour(1)) return 0;
      await open(rounds[0], 0);
      return MOVE_TIME;
    },
    keys: { "[": () => open(neighbour(-1), 0), "]": () => open(neighbour(1), 0) },
  });

  async function open(next, nextStep) {
    if (!next) return;
    wanted = next;
    const unpacked = await unpack(next.frames.packed);
    if (wanted !== next) return;
    [round, pictures] = [next, unpacked];
    chooser.selectedIndex = rounds.indexOf(round);
    put(rows, round.moves.map(moveRow));
    seek(nextStep);
  }

  function moveRow([player, played, seconds], index) {
    const onclick = () => {
      transport.pause();
      seek(index + 1);
    };
    const cells = [index + 1, sideOf(round, player), played, seconds?.toFixed(3) ?? "opening"];
    return h(
      "tr",
      { onclick },
      cells.map((cell) => h("td", {}, cell)),
    );
  }

  function seek(nextStep) {
    step = Math.max(0, Math.min(nextStep, round.moves.length));
    const isOver = step === round.moves.length;
    const description = `Round ${round.number}, after move ${step}`;
    put(picture, pictureOf(round.frames.kind, pictures[step], description));
    const panelOf = (player) => sidePanel(match, round, player, wonBy(player, isOver));
    put(sides, [1, 2].map(panelOf));
    result.hidden = !isOver;
    put(result, isOver ? resultOf(match, round) : []);
    for (const row of rows.rows) row.ariaCurrent = row.sectionRowIndex + 1 === step ? "step" : null;
    // `scrollIntoView` would move the page too.
    moves.scrollTop = (rows.rows[step - 1]?.offsetTop ?? 0) - moves.clientHeight / 2;
    transport.show(step, round.moves.length, description, round.faults.length);
  }

  // The match's score also has the rounds that were forfeited without being played.
  function wonBy(player, isOver) {
    if (isOver && !neighbour(1)) return match.score[player - 1];
    const ended = rounds.slice(0, rounds.indexOf(round) + (isOver ? 1 : 0));
    return ended.filter((each) => each.winner === player).length;
  }

  function move(by) {
    const isWithin = step + by >= 0 && step + by <= round.moves.length;
    return isWithin ? seek(step + by) : open(neighbour(by), by > 0 ? 0 : Infinity);
  }

  async function advance() {
    if (step === round.moves.length && !neighbour(1)) return STOP;
    await move(1);
    return step === round.moves.length ? RESULT_TIME : MOVE_TIME;
  }

  const faulty = rounds.find((each) => each.number === faultIn);
  open(faulty ?? round, faulty ? Infinity : 0);
  if (!faulty) transport.play(MOVE_TIME);
  const element = h(
    "div",
    { class: "own-replay" },
    h("div", { class: "position" }, picture, transport.element),
    h("div", { class: "about" }, sides, chooser, result, moves),
  );
  return { element, destroy: transport.destroy };
}

// The rules call the players 0 and 1, and these swap with each round.
const sideOf = (round, player) => (player === round.first ? 0 : 1);

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function pictureOf(kind, source, description) {
  if (source == null) return h("p", {}, "This round is so long that its first pictures are left out.");
  if (kind === "text") return h("pre", { class: "panel", tabindex: 0 }, source);
  const src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
  return h("img", { src, alt: description });
}

function sidePanel(match, round, player, won) {
  return h(
    "div",
    { class: "panel" },
    h("span", { class: "caption" }, `Player ${sideOf(round, player)}`),
    userName(match.players[player - 1]),
    h("strong", { title: "Rounds won so far" }, won),
  );
}

function resultOf(match, { winner, ending, faults }) {
  const nameOf = (player) => h("bdi", {}, match.players[player - 1]);
  let headline = "The round is drawn.";
  if (winner) headline = [nameOf(winner), " wins the round."];
  else if (faults.length) headline = "Both lose the round.";
  else if (ending === "max_moves") headline = "The round is drawn, since it has too many moves.";
  const reports = faults.map(({ player, kind, detail, hint, received }) => [
    h("p", { class: "fault" }, nameOf(player), `: ${kind}`),
    h("p", {}, detail),
    received && h("p", {}, "It wrote: ", h("code", {}, received)),
    hint && h("p", { class: "soft" }, hint),
  ]);
  return [h("p", {}, h("strong", {}, headline)), ...reports];
}
