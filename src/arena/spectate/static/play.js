// Playing: `#/arena/play`, then `.../level/LEVEL`, `.../table/WORD` or `.../anyone`.
//
// Answers go out in the game's own protocol. That tells no names, clocks or last turns, so what is
// shown comes from the match's public feed.

import { h, put, setText } from "shared/dom.js";
import { follow, getJson, sleep } from "shared/net.js";
import { notice, sentence } from "shared/parts.js";
import {
  GameLink,
  TAKEN_OVER,
  button,
  field,
  form,
  invitation,
  nameInput,
  randomWord,
} from "shared/playing.js";
import { lastStep } from "arena/rounds.js";
import { MatchScreen } from "arena/screen.js";
import { MatchSource } from "arena/source.js";
import { createTurnPicker } from "arena/turn.js";

const LEVELS = ["random", "greedy", "search", "strong"];
const VERDICT_TIME = 3500; // The next round waits for our acknowledgement.
const PAIRING_GAP = 400;
const RULES =
  "Step to a neighbouring free cell, then exclude any free cell. Whoever has no step left loses.";

const panel = (...children) => h("div", { class: "panel stack lone" }, ...children);
const linkButton = (place, label) =>
  h("a", { class: "button", href: `#/arena/play/${place}` }, label);

const chooser = () =>
  panel(
    h("h1", {}, "Play Kutyaszorító"),
    h("p", {}, RULES),
    h("h2", { class: "caption" }, "A built-in level, from weak to strong"),
    h(
      "div",
      { class: "fields" },
      LEVELS.map((level) => linkButton(`level/${level}`, level)),
    ),
    h("h2", { class: "caption" }, "Somebody else"),
    h(
      "div",
      { class: "fields" },
      linkButton(`table/${randomWord(3)}`, "A friend, by link"),
      linkButton("anyone", "The next bot or person"),
    ),
  );

function waitingRoom(kind, word, signal) {
  if (kind === "level") return panel(h("h1", {}, "Starting…"));
  const command = `arena connect ${location.hostname} --name NAME --table ${word}`;
  return panel(
    h("h1", {}, "Waiting for an opponent"),
    kind === "table" && invitation(location.hash, signal),
    h(
      "p",
      { class: "soft" },
      kind === "table"
        ? ["A bot joins through ", h("code", {}, command), "."]
        : "The next bot that connects, or the next person, plays you.",
    ),
  );
}

// One match, from connecting to `over`. It goes on while other views are shown.
class Sitting {
  onChange = () => {};
  problem = "";
  ended = false;
  sent = false; // The turn in hand has gone out.

  constructor(place, kind, word) {
    this.link = new GameLink(`arena ${place}`, {});
    const { state } = this.link;
    if (!state.key) this.link.state = { seat: randomWord(8) };
    this.table = kind === "table" ? word : undefined;
    this.run({ seat: this.link.state.seat, ...(kind === "level" && { opponent: word }) });
  }

  async run(query) {
    const onOpen = () => {
      this.sent = false;
      this.acknowledge();
      this.onChange();
    };
    const code = await this.link.run("arena", query, {
      onOpen,
      onLine: (line) => this.hear(JSON.parse(line)),
    });
    this.ended = true;
    if (code === TAKEN_OVER) this.problem = "You now play in another tab.";
    this.onChange();
  }

  hear({ cmd, id, msg }) {
    const { state } = this.link;
    if (cmd === "init") state.id = id;
    if (cmd === "init" || cmd === "start") {
      state.owesAck = true;
      setTimeout(() => this.acknowledge(), state.hasPlayed ? VERDICT_TIME : 0);
      state.hasPlayed = cmd === "start";
    }
    if (cmd === "error" && !state.hasPlayed) this.problem = sentence(msg);
    // After a loss on time the server waits for the late answer, and then ignores it.
    if (cmd === "error" && id === state.id && state.due && !this.sent) this.move([0, 0], [0, 0]);
    [state.due, this.sent] = [cmd === "move", false];
    this.onChange();
  }

  acknowledge() {
    const answer = { status: "OK", name: localStorage.nickname, table: this.table };
    if (this.link.state.owesAck) this.link.state.owesAck = !this.link.send(JSON.stringify(answer));
    this.link.save();
  }

  move(move, exclude) {
    this.sent = this.link.send(JSON.stringify({ move, exclude }));
  }
}

function createEnding(id, signal) {
  const problem = h("p", { class: "problem" });
  const review = button("Replay with analysis", analyse, { class: "primary" });
  async function analyse() {
    setText(review, "Analysing…");
    review.disabled = true;
    await getJson(`arena/matches/${id}/analysis`, signal).then(
      () => (location.hash = `#/arena/${id}/1/0`),
      (error) =>
        put(
          problem,
          sentence(error.message),
          " ",
          h("a", { href: `#/arena/${id}` }, "Replay without it"),
        ),
    );
  }
  const again = button("Play again", () => dispatchEvent(new Event("hashchange")));
  return h("div", { class: "fields", hidden: true }, review, again, problem);
}

function showMatch(element, sitting, { match: id, player }, signal) {
  const source = new MatchSource(signal);
  const ending = createEnding(id, signal);
  let screen = null;
  let answered = null; // The clock of the turn that was sent, until the feed has caught up.
  const picker = createTurnPicker(player, draw, (step, exclusion) => {
    sitting.move(step, exclusion);
    answered = sitting.sent && source.clock;
    draw();
  });

  function draw() {
    if (!screen) return;
    const live = source.match.status === "running";
    const newest = source.cached(source.count);
    const begun = source.clock || newest?.turns.length || newest?.ending;
    const round = begun ? newest : (source.cached(source.count - 1) ?? newest);
    screen.show({ round, step: round ? lastStep(round) : 0, live, finished: !live });
    const mine = source.clock?.player === player && source.clock !== answered;
    const due = mine && sitting.link.state.due && !sitting.sent && sitting.link.online;
    const otherwise =
      sitting.problem ||
      (source.clock ? "Your opponent is thinking." : "The next round is about to begin.");
    picker.show(screen.board, source.match.settings.size, due ? round : null, otherwise);
    [picker.element.hidden, ending.hidden] = [!live, live];
  }

  async function onEvents(events) {
    events.forEach((event) => source.apply(event));
    if (!screen) {
      screen = new MatchScreen(source, {}, h("div", {}, picker.element, ending));
      put(element, screen.element);
    }
    if (events[0].type === "snapshot" && !events[0].round) await source.load(source.count || 1);
    draw();
  }

  sitting.onChange = draw;
  signal.addEventListener("abort", () => screen?.destroy());
  const onRefused = () =>
    put(element, notice("The match is gone", "The server has been restarted."));
  follow(`arena/${id}`, { signal, onEvents, onRefused });
}

const sittings = new Map();

async function sitDown(element, [kind, word], signal) {
  const place = `${kind}/${word}`;
  if (sittings.get(place)?.ended !== false) sittings.set(place, new Sitting(place, kind, word));
  const sitting = sittings.get(place);
  // Whoever has stopped waiting must not be given an opponent.
  const giveUp = () => sittings.delete(place) && sitting.link.close();
  if (!sitting.link.state.hasPlayed)
    signal.addEventListener("abort", () => sitting.link.state.hasPlayed || giveUp());
  put(element, waitingRoom(kind, word, signal));
  for (let last = false; !last; await sleep(PAIRING_GAP)) {
    last = sitting.ended || sitting.problem;
    const seat = await getJson(`arena/seats/${sitting.link.state.seat}`, signal).catch(() => ({}));
    if (seat.match) return showMatch(element, sitting, seat, signal);
  }
  put(
    element,
    notice("No match", sitting.problem || "The connection has ended. Reload to try again."),
  );
}

export function playView(segments, signal) {
  const [kind, word] = segments;
  const known = { level: LEVELS.includes(word), table: word, anyone: !word }[kind];
  if (!kind) return { element: chooser(), title: "Play" };
  if (!known) return undefined;
  const [element, name] = [h("div", { class: "own-match" }), nameInput()];
  function begin() {
    localStorage.nickname = name.value.trim();
    sitDown(element, segments, signal);
  }
  if (localStorage.nickname) begin();
  else
    put(
      element,
      panel(
        h("h1", {}, "Play Kutyaszorító"),
        h("p", {}, RULES),
        form(begin, field("Nickname", name), h("button", { class: "primary" }, "Play")),
      ),
    );
  return { element, title: "Play" };
}
