// One step of one round on screen: the board, and everything around it.

import { ICONS, amount, h, iconButton, put, setText } from "shared/dom.js";
import { createBoard } from "arena/board.js";
import { createGraph } from "arena/graph.js";
import { adviceText, createSide, createTurnList, verdictOf } from "arena/panels.js";
import {
  boardAt,
  faultWord,
  isEnd,
  moverOf,
  other,
  resultText,
  scoreAfter,
  secondsUntil,
} from "arena/rounds.js";

const CLOCK_TICK = 100;

function createHeading(source, { goToRound, goLive }) {
  let current = 1;
  const number = h("input", {
    type: "number",
    min: 1,
    "aria-label": "Round",
    onchange() {
      goToRound(number.valueAsNumber || current);
      number.value = current;
    },
  });
  const total = h("span", { class: "soft total" }, `of ${amount(source.match.settings.rounds)}`);
  const earlier = iconButton("Previous round", ICONS.back, () => goToRound(current - 1));
  const later = iconButton("Next round", ICONS.forward, () => goToRound(current + 1));
  const mode = h("span", { class: "badge" });
  const toLive = h("button", { type: "button", onclick: goLive }, "Go live");
  const label = h("label", {}, "Round ", number);

  function show({ round, live, behind }) {
    const changed = current !== (current = round?.number ?? 1);
    if (changed || !number.matches(":focus")) number.value = current;
    number.max = source.count;
    number.style.setProperty("--digits", String(source.count).length);
    earlier.ariaDisabled = current <= 1;
    later.ariaDisabled = current >= source.count;
    toLive.hidden = !behind;
    mode.hidden = behind;
    mode.classList.toggle("good", live);
    setText(mode, live ? "Live" : "Replay");
  }

  return { element: h("header", {}, label, total, mode, toLive, earlier, later), show };
}

export class MatchScreen {
  #state = {};
  #drawnVerdict = "";
  #drawnSummary = "";

  // `actions` are `seek(step)`, `goToRound(number)`, `goToFault(number)` and `goLive()`.
  constructor(source, actions, controls, extra) {
    this.source = source;
    this.board = createBoard(source.match.settings.size);
    this.sides = [1, 2].map((player) => createSide(source.match, player));
    this.heading = createHeading(source, actions);
    this.turns = createTurnList(actions.seek);
    this.graph = createGraph(actions.seek);
    this.summary = h("p", { class: "summary" });
    this.goToFault = actions.goToFault;
    this.verdict = h("div", { class: "verdict", role: "status" });
    this.advice = h("p", { class: "advice" });
    this.graph.element.append(this.advice);
    this.element = this.#layOut(controls, extra);
    this.ticker = setInterval(() => {
      this.#showRunningClock();
      this.#showAbsences();
    }, CLOCK_TICK);
  }

  show(state) {
    const { round, step } = (this.#state = state);
    this.element.classList.toggle("no-round", !round);
    this.heading.show(state);
    this.#showVerdict(state);
    this.#showSummary(state);
    if (!round) return;
    this.#showBoard(round, step);
    this.#showSides(round, step);
    this.turns.show(round, step);
    this.graph.show(this.source.match, round, step);
  }

  showError(text) {
    put(this.verdict, h("p", { class: "headline" }, text));
  }

  destroy() {
    clearInterval(this.ticker);
  }

  #layOut(controls, extra) {
    const sides = this.sides.map((side) => side.element);
    this.field = h("div", { class: "field" }, this.board.element, this.verdict);
    const turns = h(
      "section",
      { class: "panel rounds" },
      this.heading.element,
      this.summary,
      this.turns.element,
    );
    this.details = h("div", { class: "details" }, turns, this.graph.element, extra);
    const parts = [
      h("div", { class: "sides" }, sides),
      h("div", { class: "stage" }, this.field, controls),
      this.details,
    ];
    return h("div", { class: "match-frame" }, h("div", { class: "match" }, parts));
  }

  #showBoard(round, step) {
    const { match } = this.source;
    const ended = isEnd(round, step);
    const board = boardAt(round, step);
    const advice = round.analysis?.[step - 1];
    const advised = Boolean(advice?.best && (advice.better || advice.threw_win));
    const loser = ended && round.winner && other(round.winner);
    this.board.show({
      ...board,
      last: step > round.turns.length ? null : board.last,
      faults: ended ? round.faults : [],
      better: advised && advice.best,
      loser,
    });
    setText(this.advice, advised ? adviceText(match, advice) : "");
    // The verdict goes to the half of the board where it does not hide the loser. An illegal turn
    // may be drawn across both halves, so then it goes beside the board.
    const [row] = board.pieces[(loser || 1) - 1];
    this.verdict.classList.toggle("high", row >= match.settings.size / 2);
    const place = ended && round.faults.some((fault) => fault.turn) ? this.details : this.field;
    if (this.verdict.parentNode !== place) place.append(this.verdict);
  }

  #showSides(round, step) {
    const ended = isEnd(round, step);
    const score = ended ? scoreAfter(round) : round.before;
    for (const [index, side] of this.sides.entries()) {
      const toMove = !ended && moverOf(round, step) === index + 1;
      const clocked = this.source.clocked?.[index] ?? true;
      side.show(round, step, { points: score[index], toMove, clocked });
    }
    this.#showRunningClock();
  }

  #showVerdict({ round, step, finished }) {
    const { match } = this.source;
    const ended = Boolean(round) && isEnd(round, step);
    const key = `${round?.number} ${ended} ${finished}`;
    if (key === this.#drawnVerdict) return;
    this.#drawnVerdict = key;
    this.verdict.classList.toggle("faulted", ended && round.faults.length > 0);
    const roundless = h(
      "p",
      { class: "headline" },
      finished ? resultText(match) : "About to start…",
    );
    put(this.verdict, round ? ended && verdictOf(match, round, finished) : roundless);
  }

  // How the match has ended, and the way to each of its faults.
  #showSummary({ live }) {
    const faulty = [...this.source.faulty].sort((a, b) => a - b);
    const word = (number) => faultWord(this.source.cached(number)?.faults[0]?.departure);
    const key = `${live} ${faulty} ${faulty.map(word)}`;
    if (key === this.#drawnSummary) return;
    this.#drawnSummary = key;
    const mark = (number) =>
      h(
        "button",
        { type: "button", class: "fault-mark", onclick: () => this.goToFault?.(number) },
        `${word(number)} in round ${number}`,
      );
    put(this.summary, !live && h("strong", {}, resultText(this.source.match)), faulty.map(mark));
  }

  #showAbsences() {
    for (const [index, side] of this.sides.entries()) {
      const deadline = this.source.away?.get(index + 1);
      if (deadline === undefined) side.showAbsence("");
      else if (deadline === null) side.showAbsence("away");
      else side.showAbsence(`has left, waiting ${secondsUntil(deadline, this.source.now())} s`);
    }
  }

  #showRunningClock() {
    const { round, step } = this.#state;
    const { clock } = this.source;
    if (!clock || !round || round.ending || step < round.turns.length) return;
    const seconds = Math.max(0, this.source.now() - clock.since) / 1000;
    const isAway = this.source.away?.has(clock.player);
    this.sides[clock.player - 1].showThinking(seconds, clock.banks[clock.player - 1], isAway);
  }
}
