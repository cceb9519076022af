// A person's connection to one match, in the game's own protocol, from `init` to `over`.
//
// Its saved state also has `seat`, the word by which the server names it, and once it is paired
// the `match`, the time that it `started`, and the `player`. These outlive the connection, so that
// the same address shows the result again.

import { sentence } from "shared/parts.js";
import { GameLink, TAKEN_OVER, randomWord, savedNames, savedState } from "shared/playing.js";

const VERDICT_TIME = 3500; // The next round waits for our acknowledgement.
const PREFIX = "arena ";

// A place is what follows `#/arena/play/`, such as `["table", "4f2a"]`.
export const stateName = (place) => PREFIX + place.map(encodeURIComponent).join("/");

// A restarted server may give an id anew, which the time of the start tells apart.
export function ownSeatAddress({ id, started }) {
  const name = savedNames().find((each) => {
    const state = savedState(each);
    const isSame = state.match === id && (!started || !state.started || state.started === started);
    return each.startsWith(PREFIX) && state.key && isSame;
  });
  return name && `#/arena/play/${name.slice(PREFIX.length)}`;
}

export class Sitting {
  onChange = () => {};
  problem = "";
  ended = false;
  takenOver = false;
  sent = false; // The turn in hand has gone out.

  // It takes up what is saved for `place`, or else begins anew. When `signal` is aborted the
  // player is away, and the server keeps her seat for a while.
  constructor(place, signal) {
    const fresh = { seat: randomWord(8), name: localStorage.nickname };
    this.link = new GameLink(stateName(place), fresh);
    this.state = this.link.state;
    this.ended = this.state !== fresh && !this.state.key;
    if (!this.ended) this.#run(place, signal);
  }

  async #run([kind, word], signal) {
    const query = { seat: this.state.seat };
    if (kind === "level") query.opponent = word;
    if (kind === "table") query.table = word;
    const code = await this.link.run("arena", {
      query: () => query,
      signal,
      onOpen: () => {
        this.sent = false;
        this.#acknowledge();
        this.onChange();
      },
      onLine: (line) => this.#hear(JSON.parse(line)),
      onLost: () => this.onChange(),
    });
    this.ended = true;
    this.takenOver = code === TAKEN_OVER;
    if (!signal.aborted) this.onChange();
  }

  #hear({ cmd, id, msg }) {
    const { state } = this;
    if (cmd === "init") state.id = id;
    if (cmd === "init" || cmd === "start") {
      state.owesAck = true;
      setTimeout(() => this.#acknowledge(), state.hasPlayed ? VERDICT_TIME : 0);
      state.hasPlayed = cmd === "start";
    }
    if (cmd === "error" && !state.hasPlayed) this.problem = sentence(msg);
    // After a loss on time the server waits for the late answer, and then ignores it.
    if (cmd === "error" && id === state.id && state.due && !this.sent) this.move([0, 0], [0, 0]);
    [state.due, this.sent] = [cmd === "move", false];
    this.onChange();
  }

  #acknowledge() {
    const answer = JSON.stringify({ status: "OK", name: this.state.name });
    if (!this.state.owesAck || !this.link.send(answer)) return;
    this.state.owesAck = false;
    this.link.save();
  }

  remember(facts) {
    Object.assign(this.state, facts);
    if (!this.takenOver) this.link.save(); // Otherwise what is saved is the other tab's.
  }

  move(move, exclude) {
    this.sent = this.link.send(JSON.stringify({ move, exclude }));
  }
}
