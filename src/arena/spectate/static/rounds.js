// What a round looks like at each step. Step n comes after n turns; a round that was cut short
// has one more, which shows why. A round here is a record with `before`, the score at its start.

import { counted } from "shared/dom.js";

export const other = (player) => 3 - player;
export const moverOf = (round, played) => (played % 2 ? other(round.first) : round.first);
export const cellText = ([row, column]) => `[${row}, ${column}]`;
export const lastStep = ({ turns, ending }) =>
  turns.length + (ending && ending !== "stuck" ? 1 : 0);
export const isEnd = (round, step) => Boolean(round.ending) && step >= lastStep(round);

export function boardAt(round, step) {
  const pieces = [...round.starts];
  const turns = round.turns.slice(0, step);
  let last = null;
  turns.forEach(([to, exclusion], index) => {
    const player = moverOf(round, index);
    last = { player, from: pieces[player - 1], to, exclusion };
    pieces[player - 1] = to;
  });
  return { pieces, excluded: turns.map(([, exclusion]) => exclusion), last };
}

export function scoreAfter(round) {
  const score = [...round.before];
  const gone = round.faults.filter((fault) => fault.gone);
  if (round.winner) score[round.winner - 1] += 1;
  if (gone.length === 1) score[other(gone[0].player) - 1] += round.later_forfeited;
  return score;
}

// Gives each of consecutive `rounds` the score before it, and its analysis if it has one.
export function prepareRounds(rounds, score, analyses = {}) {
  return rounds.map((record) => {
    const round = { ...record, before: score, analysis: analyses[record.number]?.turns };
    score = scoreAfter(round);
    return round;
  });
}

// The bank that `player` has left at `step`, and the time that its last turn took.
export function clockAt(round, step, player, settings) {
  const times = round.think_times.slice(0, step).filter((_, i) => moverOf(round, i) === player);
  const over = times.reduce((sum, time) => sum + Math.max(0, time - settings.move_time), 0);
  const flagged =
    isEnd(round, step) &&
    round.faults.some((fault) => fault.player === player && fault.kind === "time limit exceeded");
  return { bank: flagged ? 0 : Math.max(0, settings.bank - over), took: times.at(-1) };
}

export function timeText(seconds) {
  if (seconds < 0.001) return "<1 ms";
  return seconds < 1 ? `${Math.floor(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}

// Keeps a name that is written right to left from reordering the sentence around it.
export const nameOf = ({ players }, player) =>
  `\u2068${players[player - 1]}\u2069${players[0] === players[1] ? ` (player ${player})` : ""}`;

export const secondsUntil = (deadline, now) => Math.max(0, Math.ceil((deadline - now) / 1000));

const DEPARTURES = { resigned: "resigned", "stayed away": "left, and did not come back in time" };
const SHORT_DEPARTURES = { resigned: "Resigned", "stayed away": "Left" };

// A person who resigns or leaves has broken no rule, so the page does not call that a fault.
export const faultHeading = (match, { player, kind, departure }) =>
  departure
    ? `${nameOf(match, player)} ${DEPARTURES[departure]}`
    : `Fault of ${nameOf(match, player)}: ${kind}`;

export const faultWord = (departure) => SHORT_DEPARTURES[departure] ?? "Fault";

export function endingText(match, round) {
  if (round.ending === "aborted") return `Round ${round.number} was cut short.`;
  if (!round.winner) return `Nobody wins round ${round.number}.`;
  const why = round.ending === "stuck" ? `: ${nameOf(match, other(round.winner))} has no step` : "";
  const later = round.later_forfeited
    ? ` and ${counted(round.later_forfeited, "later round")}`
    : "";
  return `${nameOf(match, round.winner)} wins round ${round.number}${later}${why}.`;
}

export function resultText(match) {
  const [high, low] = match.score.toSorted((a, b) => b - a);
  if (match.status !== "finished") return `The match was aborted at ${match.score.join("–")}.`;
  const unplayed = match.unplayed ? `, with ${counted(match.unplayed, "round")} unplayed` : "";
  const result = match.winner
    ? `${nameOf(match, match.winner)} wins the match`
    : "The match is drawn";
  return `${result} ${high}\u2060–\u2060${low}${unplayed}.`;
}
