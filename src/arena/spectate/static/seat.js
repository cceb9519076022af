// A match as one of its players sees it. The game's protocol tells no names, clocks or last turns,
// so what is shown comes from the match's public feed.

import { counted, h, put, setText } from "shared/dom.js";
import { follow } from "shared/net.js";
import { button, confirmFirst } from "shared/playing.js";
import { createEnding } from "arena/ending.js";
import { lastStep, nameOf, other, scoreAfter, secondsUntil } from "arena/rounds.js";
import { MatchScreen } from "arena/screen.js";
import { MatchSource } from "arena/source.js";
import { createTurnPicker } from "arena/turn.js";

const TICK = 250;

// Rounds that are decided keep their winners, and all others go to the opponent.
function costOfResigning(source, player) {
  const round = source.cached(source.count);
  let [score, decided] = [source.match.score, 0];
  if (round?.ending) [score, decided] = [scoreAfter(round), round.number];
  else if (round) [score, decided] = [round.before, round.number - 1];
  const left = source.match.settings.rounds - decided;
  const [own, theirs] = [score[player - 1], score[other(player) - 1] + left];
  let outcome = "You lose the match";
  if (own === theirs) outcome = "The match is drawn";
  if (own > theirs) outcome = "You still win the match";
  const rounds = counted(left, "remaining round");
  const opponent = nameOf(source.match, other(player));
  const cost = `${opponent} gets the ${rounds}. ${outcome} ${own}–${theirs}.`;
  if (!source.away.has(other(player))) return cost;
  return `${cost} If you wait, and ${opponent} stays away, you get the rounds left instead.`;
}

// `ways` are what leads on from here: `playAgain`, `changeName`, `reopen` and `forget`.
export function seatView(sitting, place, ways, signal) {
  const { match: id, player } = sitting.state;
  const element = h("div", { class: "own-seat-view" });
  const source = new MatchSource(signal);
  const ending = createEnding(sitting.state, place, ways, signal);
  const wait = h("span", { class: "problem", role: "timer" });
  const resign = button("Resign", askToResign);
  const playHere = button("Play here", ways.reopen, { class: "primary" });
  let screen = null;
  let question = null;
  let answered = null; // The clock of the turn that was sent, until the feed has caught up.
  const picker = createTurnPicker(player, draw, sendTurn, wait);
  picker.element.append(resign, playHere);

  function sendTurn(step, exclusion) {
    sitting.move(step, exclusion);
    answered = sitting.sent && source.clock;
    draw();
  }

  function askToResign() {
    const cost = costOfResigning(source, player);
    const actions = { Resign: () => sitting.link.giveUp() };
    question = confirmFirst("Resign the match?", cost, actions, "Play on", signal);
  }

  function whyNoTurn() {
    if (sitting.takenOver) return "You now play in another tab.";
    if (sitting.ended) return "The match is ending.";
    if (!sitting.link.online) return "Connecting…";
    if (source.away.has(other(player))) return "Your opponent is away.";
    return source.clock ? "Your opponent is thinking." : "The next round is about to begin.";
  }

  function drawWait() {
    const deadline = source.away.get(other(player));
    if (!deadline) return setText(wait, "");
    const name = nameOf(source.match, other(player));
    const seconds = secondsUntil(deadline, source.now());
    setText(wait, `${name} has left, waiting ${seconds}\u00a0s. Then you get the rounds left.`);
  }

  function draw() {
    if (!screen) return;
    const live = source.match.status === "running";
    const newest = source.cached(source.count);
    const begun = source.clock || newest?.turns.length || newest?.ending;
    const round = begun ? newest : (source.cached(source.count - 1) ?? newest);
    screen.show({ round, step: round ? lastStep(round) : 0, live, finished: !live });
    const mine = source.clock?.player === player && source.clock !== answered;
    const due = mine && sitting.state.due && !sitting.sent && sitting.link.online;
    picker.show(screen.board, source.match.settings.size, due ? round : null, whyNoTurn());
    picker.element.hidden = !live;
    resign.hidden = sitting.ended;
    resign.disabled = !sitting.link.online;
    if (resign.disabled) question?.close(); // Its answer could not be sent.
    playHere.hidden = !sitting.takenOver;
    drawWait();
    if (!live) ending.show();
  }

  async function onEvents(events) {
    const [first] = events;
    if (first.type === "snapshot") {
      // A restarted server without records may have given this id anew.
      const { started } = sitting.state;
      if (started && started !== first.match.started) return ways.forget();
      if (!started) sitting.remember({ started: first.match.started });
    }
    events.forEach((event) => source.apply(event));
    // The cost that the question names no longer holds.
    if (events.some(({ type }) => type.endsWith("_ended"))) question?.close();
    if (!screen) {
      const controls = h("div", { class: "controls" }, picker.element, ending.element);
      screen = new MatchScreen(source, {}, controls, ending.output);
      put(element, screen.element);
    }
    if (first.type === "snapshot" && !first.round) await loadLastRound();
    draw();
  }

  async function loadLastRound() {
    await source.load(source.count || 1);
    if (source.count && !source.cached(source.count)) await source.load(source.count);
  }

  const ticker = setInterval(drawWait, TICK);
  sitting.onChange = draw;
  signal.addEventListener("abort", () => {
    clearInterval(ticker);
    screen?.destroy();
  });
  follow(`arena/${id}`, { signal, onEvents, onRefused: ways.forget });
  return element;
}
