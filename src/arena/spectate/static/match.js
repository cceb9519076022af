// The view of one match: `#/arena/ID`, `#/arena/ID/ROUND` or `#/arena/ID/ROUND/TURN`.

import { h, put } from "shared/dom.js";
import { follow } from "shared/net.js";
import { createMessages, notice, sentence, throttled } from "shared/parts.js";
import { Player } from "arena/player.js";
import { cellText, isEnd, moverOf, other } from "arena/rounds.js";
import { MatchSource } from "arena/source.js";

const LINK_DELAY = 400; // Browsers limit how often a page may change its address.
const REFRESH_GAP = 150;
const AS_SENT = "As they were sent, since you began to watch.";
const REBUILT = "This round's turns as messages, rebuilt from the record.";

function rebuiltMessages(round, step) {
  const messages = [];
  const tell = (player, text) => messages.push({ from: "server", to: `player ${player}`, text });
  const hear = (player, text) => messages.push({ from: `player ${player}`, to: "server", text });
  const fields = (turn) =>
    `"move": ${turn ? cellText(turn[0]) : null}, "exclude": ${turn ? cellText(turn[1]) : null}`;
  for (const player of [1, 2]) {
    const [own, theirs] = [player, other(player)].map((each) => cellText(round.starts[each - 1]));
    tell(player, `{"cmd": "start", "coords": ${own}, "op_coords": ${theirs}}`);
  }
  round.turns.slice(0, step).forEach((turn, index) => {
    tell(moverOf(round, index), `{"cmd": "move", ${fields(round.turns[index - 1])}}`);
    hear(moverOf(round, index), `{${fields(turn)}}`);
  });
  for (const fault of isEnd(round, step) ? round.faults : []) {
    if (fault.received) hear(fault.player, fault.received);
  }
  return messages;
}

export function matchView(id, start, signal) {
  const element = h("div");
  const source = new MatchSource(signal);
  const messages = createMessages();
  let player = null;
  let mirrored = false;
  let failed = false;

  const refresh = throttled(() => signal.aborted || player?.refresh(), REFRESH_GAP);

  function onShow(round, step) {
    if (!mirrored) messages.show(rebuiltMessages(round, step), REBUILT);
    link();
  }

  // The address names the turn that is shown, or else the live match.
  const link = throttled(() => {
    if (signal.aborted || location.hash.split("/")[2] !== id) return;
    const turn = player.following ? "" : `/${player.round.number}/${player.step}`;
    history.replaceState(null, "", `#/arena/${id}${turn}`);
  }, LINK_DELAY);

  async function onSnapshot({ match, round }) {
    mirrored ||= match.status === "running";
    // That tells how many rounds there are, and which have faults.
    if (!round || round.number > 1) await source.load(player?.round?.number ?? start.round ?? 1);
    if (player) return player.refresh();
    player = new Player(source, { extra: messages.element, onShow });
    put(element, player.element);
    await player.start(start);
  }

  function fail(error) {
    failed = true;
    if (!player) return put(element, notice("Cannot show this match", sentence(error.message)));
    source.abandon();
    player.refresh();
  }

  follow(`arena/${id}`, {
    signal,
    onRefused: fail,
    onEvents(events) {
      // A restarted server without records may have given this id anew.
      const isOther =
        source.match &&
        events[0].type === "snapshot" &&
        events[0].match.started !== source.match.started;
      if (isOther || failed) return fail(new Error("it is gone"));
      events.forEach((event) => source.apply(event));
      if (events[0].type === "snapshot") onSnapshot(events[0]).catch(fail);
      else refresh();
      if (mirrored) messages.add(events, AS_SENT);
    },
  });
  return {
    element,
    title: `Match ${id}`,
    isOver: () => failed || player?.finished,
    destroy: () => player?.destroy(),
  };
}
