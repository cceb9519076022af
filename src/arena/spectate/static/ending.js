// What a player is offered after a match: the analysis, another match, and her own bot's output.

import { h, put, setText } from "shared/dom.js";
import { getJson, sleep } from "shared/net.js";
import { sentence } from "shared/parts.js";
import { bringIntoView, button } from "shared/playing.js";

const PROGRESS_GAP = 500;
const TABLE_GAP = 2000;

export const tablePath = (word) => `arena/tables/${encodeURIComponent(word)}`;
export const seatPath = (word) => `arena/seats/${word}`;

export const botReport = ({ problem, output }) => [
  problem !== null && h("p", { class: "problem" }, problem),
  output.trim() !== "" && [
    h("h2", { class: "caption" }, "Your bot printed"),
    h("pre", { class: "printed", tabindex: 0 }, output),
  ],
];

function progressText({ waiting, judged, positions }, seconds) {
  if (waiting) return `Waiting for the engine, which has another match (${seconds} s).`;
  if (judged) return `Judged ${judged} of about ${positions} positions.`;
  return `Starting the engine (${seconds} s). The first time, that can take a minute.`;
}

function createAnalysis(id, signal) {
  const path = `arena/matches/${id}/analysis`;
  const start = button("Replay with analysis", analyse, { class: "primary" });
  const report = h("div", { class: "stack", hidden: true });

  async function showProgress() {
    const [text, bar] = [h("p", {}, "Analysing…"), h("progress", { "aria-label": "Analysis" })];
    const began = performance.now();
    put(report, text, bar);
    report.hidden = false;
    bringIntoView(report);
    while (start.disabled) {
      await sleep(PROGRESS_GAP);
      const progress = await getJson(`${path}/progress`, signal).catch(() => null);
      if (!progress) return; // The request for the analysis reports why.
      setText(text, progressText(progress, Math.round((performance.now() - began) / 1000)));
      if (progress.judged) bar.value = progress.judged / progress.positions;
    }
  }

  async function analyse() {
    start.disabled = true;
    showProgress();
    try {
      await getJson(path, signal);
      location.hash = `#/arena/${id}/1/0`;
    } catch (error) {
      const replay = h("a", { href: `#/arena/${id}` }, "Replay without it");
      put(report, h("p", { class: "problem" }, sentence(error.message), " ", replay));
    }
    start.disabled = false;
  }

  return { start, report };
}

export function createEnding({ match, seat }, [kind, word], ways, signal) {
  const analysis = createAnalysis(match, signal);
  const challenge = h("p", { role: "status" });
  const output = h("div", { class: "panel stack", hidden: true });
  const element = h(
    "div",
    { class: "stack", hidden: true },
    h(
      "div",
      { class: "fields" },
      analysis.start,
      button("Play again", ways.playAgain),
      button("Change nickname", ways.changeName),
    ),
    analysis.report,
    challenge,
  );

  async function watchTable() {
    while (!signal.aborted) {
      const { waiting } = await getJson(tablePath(word), signal).catch(() => ({ waiting: [] }));
      const name = waiting[0] || "Somebody";
      setText(challenge, waiting.length ? `\u2068${name}\u2069 is waiting to play again.` : "");
      await sleep(TABLE_GAP);
    }
  }

  async function awaitOwnBot() {
    while (!signal.aborted) {
      const { own_bot: report } = await getJson(seatPath(seat), signal).catch(() => ({}));
      if (!report) return;
      if (report.done) {
        put(output, botReport(report));
        output.hidden = !output.firstChild;
        return;
      }
      await sleep(PROGRESS_GAP);
    }
  }

  function show() {
    if (!element.hidden) return;
    element.hidden = false;
    if (kind === "table") watchTable();
    if (kind === "anyone") awaitOwnBot();
  }

  return { element, output, show };
}
