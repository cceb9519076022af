// Playing a match, live or stored: which step of which round is shown, and when the next one comes.
//
// It reads from a source: { match, count, faulty, clock, cached(number), load(number) }. `count`
// is the number of rounds begun, and `clock` the running one, if any. `refresh` tells it of changes.

import { STOP, WAIT, createTransport } from "shared/transport.js";
import { isEnd, lastStep, prepareRounds } from "arena/rounds.js";
import { MatchScreen } from "arena/screen.js";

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

  constructor(source, { extra, onShow } = {}) {
    const seek = (step) => {
      this.transport.pause();
      this.#following = false;
      this.#seek(step);
    };
    this.source = source;
    this.onShow = onShow;
    this.transport = createTransport({
      advance: () => this.#advance(),
      move: (by) => this.#move(by),
      seek,
      rewind: () => this.#rewind(),
      onToggle: () => this.#draw(),
      keys: {
        "[": () => this.#goToRound(this.round?.number - 1),
        "]": () => this.#goToRound(this.round?.number + 1),
      },
    });
    const actions = {
      seek,
      goToRound: (number) => this.#goToRound(number),
      goToFault: (number) => (seek(this.step), this.#open(number, Infinity)),
      goLive: () => this.#goLive(),
    };
    this.screen = new MatchScreen(source, actions, this.transport.element, extra);
    this.element = this.screen.element;
  }

  get live() {
    return this.source.match.status === "running";
  }

  get following() {
    return this.live && this.#following && this.transport.playing;
  }

  get finished() {
    const { round, source } = this;
    return (
      !this.live &&
      (round ? round.number >= source.count && isEnd(round, this.step) : !source.count)
    );
  }

  async start({ round, step } = {}) {
    if (this.live && !round) return this.#goLive();
    await this.#open(round ?? 1, step ?? 0);
    if (step == null) this.transport.play(TURN_TIME);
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
    this.screen.destroy();
  }

  async #open(number, step) {
    const request = (this.#opening = {});
    const { source } = this;
    const wanted = Math.max(1, Math.min(Math.floor(number), source.count));
    const round = source.cached(wanted) ?? (source.count ? await this.#load(wanted) : null);
    if (request !== this.#opening) return;
    this.#opening = null;
    this.round = round ?? null;
    this.#seek(step);
  }

  async #load(number) {
    try {
      return await this.source.load(number);
    } catch (error) {
      this.transport.pause();
      this.screen.showError(error.message);
      return this.round;
    }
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

  async #goToRound(number) {
    if (!this.round) return;
    const wanted = Math.max(1, Math.min(number, this.source.count));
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
    const { round, step, live, finished } = this;
    const behind = live && !this.following;
    this.screen.show({ round, step, live, finished, behind });
    if (!round) return;
    this.transport.show(
      step,
      lastStep(round),
      `Turn ${Math.min(step, round.turns.length)}`,
      round.faults.length,
    );
    this.onShow?.(round, step);
  }
}

// A player for a match whose rounds are all at hand. It has `element` and `destroy()`.
export function replayMatch(match, records, { analyses, round, step } = {}) {
  const rounds = prepareRounds(records, [0, 0], analyses);
  const cached = (number) => rounds[number - 1];
  const faulty = rounds.filter((each) => each.faults.length).map((each) => each.number);
  const player = new Player({ match, count: rounds.length, faulty, cached, load: cached });
  player.start({ round, step });
  return player;
}
