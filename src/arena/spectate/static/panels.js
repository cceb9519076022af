// What stands around the board: the players with their clocks, the turn list, and the verdict.

import { h, put, setText, userName } from "shared/dom.js";
import { pieceIcon } from "arena/board.js";
import {
  cellText,
  clockAt,
  endingText,
  faultHeading,
  faultWord,
  moverOf,
  nameOf,
  resultText,
  timeText,
} from "arena/rounds.js";

export function createSide(match, player) {
  const { move_time: moveTime, bank: fullBank, no_clock: noClock } = match.settings;
  const score = h("span", { class: "score", title: "Rounds won" }, 0);
  const took = h("span");
  const left = h("span");
  const bar = h("span");
  const absence = h("strong", { class: "absence", role: "timer", hidden: true });
  const element = h(
    "div",
    { class: `panel side p${player}` },
    pieceIcon(player),
    h("h2", { class: "name" }, userName(match.players[player - 1])),
    score,
    h("div", { class: "clock" }, took, left, h("span", { class: "bar" }, bar), absence),
  );

  // `bank` is null for a bot that is off the clock.
  function showClock(bank, text) {
    const off = noClock || bank === null;
    setText(took, text);
    setText(left, off ? "no clock" : `bank ${bank.toFixed(1)} s`);
    bar.style.setProperty("width", `${off || !fullBank ? 0 : (bank / fullBank) * 100}%`);
  }

  return {
    element,
    show(round, step, { points, toMove, clocked }) {
      const clock = clockAt(round, step, player, match.settings);
      setText(score, points);
      element.classList.toggle("to-move", toMove);
      showClock(
        clocked ? clock.bank : null,
        clock.took == null ? "" : `took ${timeText(clock.took)}`,
      );
    },
    showAbsence(text) {
      absence.hidden = !text;
      setText(absence, text);
    },
    showThinking(seconds, bank, isAway) {
      const spent = Math.max(0, seconds - moveTime);
      showClock(
        bank === null ? null : Math.max(0, bank - spent),
        `${isAway ? "turn" : "thinking"} ${seconds.toFixed(1)} s`,
      );
    },
  };
}

export function createTurnList(seek) {
  let listed = null;
  let scrolledTo = null;
  const body = h("tbody");
  const headings = [["Turn"], ["Step"], ["Exclusion"], ["Time", "num"]];
  const element = h(
    "div",
    { class: "turns", tabindex: 0, role: "group", "aria-label": "Turns" },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          headings.map(([text, kind]) => h("th", { class: kind }, text)),
        ),
      ),
      body,
    ),
  );

  function row(round, index) {
    const [step, exclusion] = round.turns[index];
    const advice = round.analysis?.[index];
    return h(
      "tr",
      { onclick: () => seek?.(index + 1) },
      h(
        "td",
        {},
        pieceIcon(moverOf(round, index)),
        index + 1,
        advice?.threw_win && h("span", { class: "slip", title: "Threw away a win" }, "!"),
      ),
      h("td", {}, cellText(step)),
      h("td", {}, cellText(exclusion)),
      h("td", { class: "num soft" }, timeText(round.think_times[index])),
    );
  }

  const faultText = ({ kind, departure }) => (departure ? faultWord(departure) : `Fault: ${kind}`);
  const faultRow = (round) =>
    h(
      "tr",
      { class: "faulty", onclick: () => seek?.(round.turns.length + 1) },
      h("td", {}, pieceIcon(round.faults[0].player), round.turns.length + 1),
      h("td", { colspan: 3 }, faultText(round.faults[0])),
    );

  function show(round, step) {
    if (listed !== round) put(body);
    listed = round;
    while (body.rows.length < round.turns.length) body.append(row(round, body.rows.length));
    if (round.faults.length && body.rows.length === round.turns.length)
      body.append(faultRow(round));
    body.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const current = body.rows[Math.min(step, body.rows.length) - 1];
    current?.setAttribute("aria-current", "step");
    if (scrolledTo !== (scrolledTo = current)) scroll();
  }

  // Not scrollIntoView, which would also scroll the page away from the board on a phone.
  function scroll() {
    element.scrollTop = scrolledTo ? scrolledTo.offsetTop - element.clientHeight * 0.6 : 0;
  }

  new ResizeObserver(scroll).observe(element);
  return { element, show };
}

const faultReport = (match, fault) =>
  h(
    "div",
    { class: "fault-report" },
    h("strong", {}, faultHeading(match, fault)),
    !fault.departure && h("p", {}, fault.detail),
    fault.received &&
      h("p", { class: "soft" }, "It sent ", h("code", {}, fault.received.slice(0, 200))),
    fault.hint && h("p", { class: "soft" }, fault.hint),
  );

export const verdictOf = (match, round, isFinal) => [
  round.faults.map((fault) => faultReport(match, fault)),
  h("p", { class: isFinal ? "" : "headline" }, endingText(match, round)),
  isFinal && h("p", { class: "headline" }, resultText(match)),
];

export function adviceText(match, advice) {
  const better = `step to ${cellText(advice.best.move)}, exclude ${cellText(advice.best.exclude)}`;
  const slip = advice.threw_win ? `${nameOf(match, advice.player)} threw away a win. ` : "";
  return `${slip}Better: ${better}.`;
}
