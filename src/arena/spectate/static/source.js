// One match as the page knows it: what the feed has told, and stored rounds fetched on demand.

import { absences, getJson, serverTime } from "shared/net.js";
import { prepareRounds } from "arena/rounds.js";

const MAX_ROUNDS_KEPT = 200;
const ROUNDS_PER_FETCH = 20;

export class MatchSource {
  match = null;
  count = 0;
  clock = null;
  clocked = [true, true];
  away = new Map(); // People who have left the page, and when they lose by that.
  faulty = new Set(); // The numbers of rounds.
  now = serverTime;
  #rounds = new Map();
  #current = null; // The round in play.
  #signal;

  constructor(signal) {
    this.#signal = signal;
  }

  cached(number) {
    return number === this.#current?.number ? this.#current : this.#rounds.get(number);
  }

  async load(number) {
    const path = `arena/matches/${this.match.id}/rounds?from=${number}&limit=${ROUNDS_PER_FETCH}`;
    const page = await getJson(path, this.#signal);
    const rounds = prepareRounds(page.rounds, page.score, page.analyses);
    rounds.forEach((round) => this.#keep(round));
    this.count = Math.max(this.count, page.total);
    page.faulty_rounds.forEach((each) => this.faulty.add(each));
    return rounds[0];
  }

  apply(event) {
    switch (event.type) {
      case "snapshot":
        if (event.match.status === "aborted") this.abandon();
        this.match = event.match;
        this.#begin(event.round, event.match.score);
        this.#setClock(event.clock);
        this.away = absences(event.away, event.time);
        break;
      case "presence":
        this.away = absences(event.away, event.time);
        break;
      case "round_started":
        this.#begin(event.round, event.score);
        break;
      case "clock":
        this.#setClock(event);
        break;
      case "turn":
        this.#current.turns.push([event.step, event.exclusion]);
        this.#current.think_times.push(event.seconds);
        this.clock = null;
        break;
      case "round_ended":
        this.#end(event.round);
        break;
      case "match_ended":
        this.match = event.match;
        this.away = new Map();
        if (this.#current && event.match.status === "aborted") this.#end({ ending: "aborted" });
        if (this.#current) this.count -= 1; // It never got past its start.
        this.#current = null;
        break;
    }
  }

  // A server that was killed has stored nothing of the round in play, but we have seen it.
  abandon() {
    this.match &&= { ...this.match, status: "aborted" };
    if (this.#current) this.#end({ ending: "aborted" });
  }

  #begin(round, score) {
    this.#current = round && { ...round, faults: [], before: score };
    this.count = round?.number ?? this.count;
    this.clock = null;
  }

  #end(record) {
    if (record.faults?.length) this.faulty.add(record.number);
    this.#keep(Object.assign(this.#current, record));
    this.#current = this.clock = null;
  }

  #setClock(clock) {
    this.clock = clock && { ...clock, since: performance.now() - clock.elapsed * 1000 };
    if (clock) this.clocked = clock.banks.map((bank) => bank !== null);
  }

  #keep(round) {
    this.#rounds.delete(round.number);
    this.#rounds.set(round.number, round);
    if (this.#rounds.size > MAX_ROUNDS_KEPT) this.#rounds.delete(this.#rounds.keys().next().value);
  }
}
