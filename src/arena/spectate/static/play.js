// Playing: `#/arena/play`, then `.../level/LEVEL`, `.../table/WORD` or `.../anyone`.
//
// Each of these is a place. It shows the seat or the result that this browser has there, or else
// the entrance. Only a button starts a match.

import { h, put, setText } from "shared/dom.js";
import { getJson, sleep } from "shared/net.js";
import {
  button,
  field,
  forgetState,
  form,
  invitation,
  nameInput,
  randomWord,
  savedState,
} from "shared/playing.js";
import { botReport, seatPath, tablePath } from "arena/ending.js";
import { matchView } from "arena/match.js";
import { seatView } from "arena/seat.js";
import { Sitting, stateName } from "arena/sitting.js";

const LEVELS = ["random", "greedy", "search", "strong"];
const PAIRING_GAP = 400;
const TABLE_GAP = 1000;
const STANDARD_PORT = 10000;
const TITLE = "Play Isola (Kutyaszorító)";
const RULES =
  "Step to a neighbouring free cell, then exclude any free cell. Whoever has no step left loses.";

const panel = (...children) => h("div", { class: "panel stack lone" }, ...children);

function placeLink(place, label) {
  // Whoever chooses an opponent wants a new match, and not the last result there.
  function onclick() {
    if (!savedState(stateName(place))?.key) forgetState(stateName(place));
  }
  return h("a", { class: "button", href: `#/arena/play/${place.join("/")}`, onclick }, label);
}

const chooser = () =>
  panel(
    h("h1", {}, TITLE),
    h("p", {}, RULES),
    h("h2", { class: "caption" }, "A built-in level, from weak to strong"),
    h(
      "div",
      { class: "fields" },
      LEVELS.map((level) => placeLink(["level", level], level)),
    ),
    h("h2", { class: "caption" }, "Somebody else"),
    h(
      "div",
      { class: "fields" },
      placeLink(["table", randomWord(3)], "A friend, by link"),
      placeLink(["anyone"], "The next bot or person"),
    ),
  );

// How a bot comes to this table. `link` has the host by which other machines reach the server.
function relayAdvice({ link, local }, port, word) {
  if (!/^\w[\w-]*$/.test(word)) return []; // Shells differ in how anything else is quoted.
  const host = new URL(link).hostname.replace(/^\[|\]$/g, "");
  let command = `arena connect ${host} --port ${port} --name NAME --table ${word}`;
  let botPort = STANDARD_PORT;
  if (local && port === STANDARD_PORT) {
    botPort += 1; // The server itself has the usual one.
    command += ` --local-port ${botPort}`;
  }
  return ["For a bot, run ", h("code", {}, command), `, and let it connect to port ${botPort}.`];
}

class Place {
  element = h("div", { class: "own-match" });
  #scene = new AbortController();

  constructor(place, signal) {
    this.place = place;
    [this.kind, this.word] = place;
    signal.addEventListener("abort", () => this.#scene.abort());
  }

  // Ends what is shown, and gives the signal for what comes next.
  #nextScene() {
    this.#scene.abort();
    this.#scene = new AbortController();
    return this.#scene.signal;
  }

  #table(signal) {
    const empty = { match: null, waiting: [] };
    if (this.kind !== "table") return empty;
    return getJson(tablePath(this.word), signal).catch(() => empty);
  }

  open() {
    if (savedState(stateName(this.place))) this.#sit();
    else this.#showEntrance();
  }

  #leave(remark) {
    forgetState(stateName(this.place));
    this.#showEntrance(remark);
  }

  async #showEntrance(remark) {
    const signal = this.#nextScene();
    const name = nameInput((text) =>
      /\(built-in\)$/i.test(text) ? "Only the server's own bots are called built-in." : "",
    );
    const opponent = h("p", { role: "status" });
    const begin = () => {
      localStorage.nickname = name.value.trim();
      this.#begin();
    };
    let table = await this.#table(signal);
    put(
      this.element,
      panel(
        h("h1", {}, TITLE),
        remark,
        h("p", {}, RULES),
        opponent,
        form(begin, field("Nickname", name), h("button", { class: "primary" }, "Play")),
      ),
    );
    if (this.kind === "level") setText(opponent, `You will play the level ${this.word}.`);
    while (this.kind === "table" && !table.match) {
      const first = table.waiting[0] || "Somebody";
      setText(opponent, table.waiting.length ? `\u2068${first}\u2069 is waiting for you.` : "");
      await sleep(TABLE_GAP);
      table = await this.#table(signal);
    }
    if (table.match) this.#watch(table.match);
  }

  // Another tab may have sat down here since this one was drawn, and then that seat is taken up.
  #begin(finishedSeat) {
    const saved = savedState(stateName(this.place));
    if (!saved?.key || saved.seat === finishedSeat) forgetState(stateName(this.place));
    this.#sit();
  }

  #watch(id) {
    const signal = this.#nextScene();
    const view = matchView(id, {}, signal);
    const remark = h("p", {}, "This table has its two players, so you are watching.");
    const timer = setInterval(() => {
      if (!view.isOver()) return;
      clearInterval(timer);
      const sitDown = button("Play at this table", () => this.open());
      put(remark, "The match is over. ", sitDown);
    }, TABLE_GAP);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      view.destroy();
    });
    put(this.element, h("div", { class: "stack" }, remark, view.element));
  }

  async #sit() {
    const signal = this.#nextScene();
    const sitting = new Sitting(this.place, signal);
    if (!sitting.state.match && !(await this.#awaitOpponent(sitting, signal))) return;
    const ways = {
      playAgain: () => this.#begin(sitting.state.seat),
      changeName: () => this.#leave(),
      reopen: () => this.open(),
      forget: () => this.#leave(h("p", {}, "The server no longer has your last match here.")),
    };
    put(this.element, seatView(sitting, this.place, ways, signal));
  }

  // False if something else is shown instead of a match.
  async #awaitOpponent(sitting, signal) {
    let instead = null; // What to show once the server has let go of our seat.
    const giveUp = (next) => {
      if (sitting.link.giveUp()) instead = next;
    };
    const heading = h("h1", {}, this.kind === "level" ? "Starting…" : "Waiting for an opponent");
    const about = this.#aboutWaiting(signal);
    const stop = button("Stop waiting", () => giveUp(() => this.#leave()));
    put(this.element, panel(heading, about, h("div", { class: "fields" }, stop)));
    for (let last = false; !last; await sleep(PAIRING_GAP)) {
      last = sitting.ended;
      // The table is asked first, so that a match which is there before our own is not ours.
      const table = await this.#table(signal);
      const seat = await getJson(seatPath(sitting.state.seat), signal).catch(() => ({}));
      if (seat.match) {
        sitting.remember({ match: seat.match, player: seat.player });
        return true;
      }
      if (seat.own_bot) {
        setText(heading, "Building and starting your bot…");
        put(about);
      }
      if (seat.own_bot?.done) giveUp(() => this.#leave(botReport(seat.own_bot)));
      if (table.match) giveUp(() => this.#leave());
    }
    if (instead) instead();
    else if (sitting.takenOver) this.#showOtherTab();
    else this.#leave(h("p", { class: "problem" }, sitting.problem || "Your wait here has ended."));
    return false;
  }

  #aboutWaiting(signal) {
    const advice = h("p", { class: "soft" });
    if (this.kind === "anyone") put(advice, "The next bot that connects, or person, plays you.");
    const onLink = async (found) =>
      put(advice, relayAdvice(found, (await this.#table(signal)).port, this.word));
    const link = this.kind === "table" && invitation(location.hash, signal, onLink);
    return h("div", { class: "stack" }, link, advice);
  }

  #showOtherTab() {
    const here = button("Play here", () => this.open(), { class: "primary" });
    put(this.element, panel(h("h1", {}, "You now play in another tab"), here));
  }
}

export function playView(segments, signal) {
  const [kind, word] = segments;
  const known = { level: LEVELS.includes(word), table: word, anyone: !word }[kind];
  if (!kind) return { element: chooser(), title: "Play Isola" };
  if (!known) return undefined;
  const place = new Place(segments.slice(0, 2), signal);
  place.open();
  return { element: place.element, title: "Play Isola" };
}
