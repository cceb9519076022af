// A match on screen, live or replayed: always one step of one round, moving at a pace one can follow.
//
// It reads from a source: { match, count, clock, cached(number), load(number) }, where `count` is the
// number of rounds begun and `clock` is the running one, if any. `refresh` tells it of changes.

import { ICONS, amount, h, iconButton, put, setText } from "../shared/dom.js";
import { STOP, WAIT, createTransport } from "../shared/transport.js";
import { createBoard } from "./board.js";
import { createGraph } from "./graph.js";
import { adviceText, createSide, createTurnList, verdictOf } from "./panels.js";
import {
  boardAt,
  isEnd,
  lastStep,
  moverOf,
  other,
  prepareRounds,
  resultText,
  scoreAfter,
} from "./rounds.js";

const TURN_TIME = 750;
const CATCH_UP_TIME = 420;
const VERDICT_TIME = 2600;
const FAULT_TIME = 5000;
const MAX_ROUNDS_BEHIND = 3; // Live, beyond this we skip ahead: fast bots would never be caught.

export class Player {
  round = null;
  step = 0;
  #following = false;
  #opening = null; // The latest request for a round, until it is met.
  #drawnVerdict = "";

  constructor(source, { extra, onShow } = {}) {
    const seek = (step) => {
      this.transport.pause();
      this.#following = false;
      this.#seek(step);
    };
    this.source = source;
    this.onShow = onShow;
    this.board = createBoard(source.match.settings.size);
    this.sides = [1, 2].map((player) => createSide(source.match, player));
    this.turns = createTurnList(seek);
    this.graph = createGraph(seek);
    this.transport = createTransport({
      advance: () => this.#advance(),
      move: (by) => this.#move(by),
      seek,
      rewind: () => this.#rewind(),
      keys: { "[": () => this.#changeRound(-1), "]": () => this.#changeRound(1) },
    });
    this.element = this.#layOut(extra);
    this.ticker = setInterval(() => this.#showRunningClock(), 100);
  }

  get live() {
    return this.source.match.status === "running";
  }

  get finished() {
    const { round, source } = this;
    return (
      !this.live &&
      (round ? round.number >= source.count && isEnd(round, this.step) : !source.count)
    );
  }

  async start({ round, step, autoplay = true } = {}) {
    if (this.live && !round) return this.#goLive();
    await this.#open(round ?? 1, step ?? 0);
    if (autoplay && step == null) this.transport.play(TURN_TIME);
  }

  refresh() {
    const { round, source } = this;
    const current = round && source.cached(round.number);
    if (current) {
      this.round = current;
      this.step = Math.min(this.step, lastStep(current));
    } else if (!round?.ending && !this.#opening) {
      // It ended while we were offline, or there was none yet.
      this.#open(round?.number ?? source.count, this.step).then(this.transport.wake);
    }
    this.#draw();
    this.transport.wake();
  }

  destroy() {
    this.transport.destroy();
    clearInterval(this.ticker);
  }

  #layOut(extra) {
    this.verdict = h("div", { class: "verdict", role: "status" });
    this.advice = h("p", { class: "advice", hidden: true });
    this.graph.element.append(this.advice);
    this.number = h("input", {
      type: "number",
      min: 1,
      value: 1,
      "aria-label": "Round",
      onchange: () =>
        this.#changeRound((this.number.valueAsNumber || 1) - (this.round?.number ?? 0)),
    });
    this.total = h("span", { class: "soft total" });
    this.earlier = iconButton("Previous round", ICONS.back, () => this.#changeRound(-1));
    this.later = iconButton("Next round", ICONS.forward, () => this.#changeRound(1));
    this.mode = h("span", { class: "badge" });
    this.toLive = h("button", { type: "button", onclick: () => this.#goLive() }, "Go live");
    return h(
      "div",
      { class: "match-frame" },
      h(
        "div",
        { class: "match" },
        h(
          "div",
          { class: "sides" },
          this.sides.map((side) => side.element),
        ),
        h(
          "div",
          { class: "stage" },
          h("div", { class: "field" }, this.board.element, this.verdict),
          this.transport.element,
        ),
        h(
          "div",
          { class: "details" },
          h(
            "section",
            { class: "panel rounds" },
            h(
              "header",
              {},
              h("label", {}, "Round ", this.number),
              this.total,
              this.mode,
              this.toLive,
              this.earlier,
              this.later,
            ),
            this.turns.element,
          ),
          this.graph.element,
          extra,
        ),
      ),
    );
  }

  async #open(number, step) {
    const request = (this.#opening = {});
    const { source } = this;
    const wanted = Math.max(1, Math.min(Math.floor(number), source.count));
    const round = source.cached(wanted) ?? (source.count ? await source.load(wanted) : null);
    if (request !== this.#opening) return;
    this.#opening = null;
    this.round = round ?? null;
    this.#seek(step);
  }

  #seek(step) {
    this.step = this.round ? Math.max(0, Math.min(step, lastStep(this.round))) : 0;
    this.#draw();
  }

  #move(by) {
    const { round, step } = this;
    this.#following = false;
    if (!round) return;
    if (step + by < 0 && round.number > 1) this.#open(round.number - 1, Infinity);
    else if (by > 0 && isEnd(round, step) && round.number < this.source.count)
      this.#open(round.number + 1, 0);
    else this.#seek(step + by);
  }

  async #changeRound(by) {
    if (!this.round) return;
    const wanted = Math.max(1, Math.min(this.round.number + by, this.source.count));
    this.number.value = wanted;
    if (wanted === this.round.number) return;
    this.#following = false;
    await this.#open(wanted, 0);
    if (this.transport.playing) this.transport.play(TURN_TIME);
  }

  async #goLive() {
    this.#following = true;
    await this.#open(this.source.count, Infinity);
    this.transport.play();
    this.#draw();
  }

  async #rewind() {
    if (!this.finished) return 0;
    await this.#open(1, 0);
    return TURN_TIME;
  }

  async #advance() {
    const { round, source } = this;
    if (round && this.step < lastStep(round)) {
      this.#seek(this.step + 1);
      if (isEnd(round, this.step)) return round.faults.length ? FAULT_TIME : VERDICT_TIME;
      return this.#following && this.live ? CATCH_UP_TIME : TURN_TIME;
    }
    if (!round?.ending || round.number >= source.count) return this.live ? WAIT : STOP;
    const skip = this.#following && source.count - round.number > MAX_ROUNDS_BEHIND;
    await this.#open(skip ? source.count - 1 : round.number + 1, 0);
    return TURN_TIME;
  }

  #draw() {
    const { round, step, source } = this;
    this.element.classList.toggle("no-round", !round);
    this.#drawHeading();
    this.#drawVerdict();
    if (!round) return;
    const ended = isEnd(round, step);
    const board = boardAt(round, step);
    const advice = round.analysis?.[step - 1];
    const advised = Boolean(advice?.best && (advice.better || advice.threw_win));
    this.board.show({
      ...board,
      last: step > round.turns.length ? null : board.last,
      faults: ended ? round.faults : [],
      better: advised && advice.best,
      loser: ended && round.winner && other(round.winner),
    });
    this.verdict.classList.toggle("high", ended && this.#troubleIsLow(board));
    this.sides.forEach((side, index) =>
      side.show(round, step, {
        points: (ended ? scoreAfter(round) : round.before)[index],
        toMove: !ended && moverOf(round, step) === index + 1,
        clocked: source.clocked?.[index] ?? true,
      }),
    );
    this.turns.show(round, step);
    this.graph.show(source.match, round, step);
    this.advice.hidden = !round.analysis?.length;
    setText(this.advice, advised ? adviceText(source.match, advice) : "");
    this.transport.show(step, lastStep(round), `Turn ${Math.min(step, round.turns.length)}`);
    this.#showRunningClock();
    this.onShow?.(round, step);
  }

  // The verdict goes to the half of the board where it does not hide what it is about.
  #troubleIsLow({ pieces }) {
    const { faults, winner } = this.round;
    const [row] = pieces[(faults[0]?.player ?? other(winner ?? 1)) - 1];
    return row >= this.source.match.settings.size / 2;
  }

  #drawHeading() {
    const { round, source } = this;
    const behind = this.live && !(this.#following && this.transport.playing);
    if (document.activeElement !== this.number) this.number.value = round?.number ?? 1;
    this.number.max = source.count;
    this.number.style.setProperty("--digits", String(source.count).length);
    setText(this.total, `of ${amount(source.match.settings.rounds)}`);
    this.earlier.ariaDisabled = !round || round.number <= 1;
    this.later.ariaDisabled = !round || round.number >= source.count;
    this.toLive.hidden = !behind;
    this.mode.hidden = behind;
    this.mode.classList.toggle("good", this.live);
    setText(this.mode, this.live ? "Live" : "Replay");
  }

  #drawVerdict() {
    const { round, source } = this;
    const final = this.finished;
    const ended = Boolean(round) && isEnd(round, this.step);
    const state = `${round?.number} ${ended} ${final}`;
    if (state === this.#drawnVerdict) return;
    this.#drawnVerdict = state;
    this.verdict.classList.toggle("faulted", ended && round.faults.length > 0);
    if (round) put(this.verdict, ended && verdictOf(source.match, round, final));
    else
      put(
        this.verdict,
        h("p", { class: "headline" }, final ? resultText(source.match) : "About to start…"),
      );
  }

  #showRunningClock() {
    const {
      round,
      source: { clock },
    } = this;
    if (!clock || !round || round.ending || this.step < round.turns.length) return;
    const seconds = (performance.now() - clock.since) / 1000;
    this.sides[clock.player - 1].showThinking(seconds, clock.banks[clock.player - 1]);
  }
}

// A player for a match whose rounds are all at hand. It has `element` and `destroy()`.
export function replayMatch(match, records, { analyses, round, autoplay = true } = {}) {
  const rounds = prepareRounds(records, [0, 0], analyses);
  const cached = (number) => rounds[number - 1];
  const player = new Player({ match, count: rounds.length, cached, load: cached });
  player.start({ round, autoplay });
  return player;
}
