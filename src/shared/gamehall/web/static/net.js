// Reaching the server. Whatever fails for want of a connection is tried again until it works.

import { setText } from "shared/dom.js";

const QUIET_TIME = 4500; // Scripts cannot see pings, so after this silence we ask for ourselves.
const PATIENCE = 4500;
const DOUBT_TIME = 1500;
const WATCH_GAP = 500;
const NORMAL_CLOSURE = 1000;

const online = new Set();
const offline = new Map(); // What is being retried, and why.

let lostAt = null;

// Like `performance.now`, but it stands still while the server is out of reach.
export const serverTime = () => lostAt ?? performance.now();

// Who is away, from an event: a map from each such player to the `serverTime` at which its seat is
// lost, or to null. The event's own time is the reference, since a phone's clock may be wrong.
export function absences(away, eventTime) {
  const deadline = (until) => (until === null ? null : serverTime() + (until - eventTime) * 1000);
  return new Map(away.map(({ player, until }) => [player, deadline(until)]));
}

export class Refused extends Error {}

function showState() {
  const link = document.getElementById("link");
  const [reason] = offline.values();
  lostAt = reason ? serverTime() : null;
  link.className = reason ? "offline" : online.size ? "online" : "";
  setText(link, reason ? `${reason}, reconnecting…` : online.size ? "Connected" : "");
}

export function setState(who, state, reason = "Offline") {
  online.delete(who);
  offline.delete(who);
  if (state === "online") online.add(who);
  if (state === "offline") offline.set(who, reason);
  showState();
}

// Spread out, so that a whole class does not come back in the same instant.
export const backOff = (failures) =>
  Math.min(250 * 2 ** failures, 4000) * (0.75 + Math.random() / 2);
export const sleep = (time) => new Promise((resolve) => setTimeout(resolve, time));
const probe = (path) => fetch(path, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);

async function refusalIn(response) {
  const body = await response.json().catch(() => ({}));
  return new Refused(body.error ?? `the server answered ${response.status}`);
}

// Throws `Refused`. Once `signal` is aborted it never settles, so a closed view does no more.
export async function getJson(path, signal) {
  const attempt = {};
  for (let failures = 0; !signal?.aborted; failures += 1) {
    // A slow answer is still awaited, but meanwhile the page asks whether the server is there.
    const doubt = setTimeout(
      async () => (await probe("healthz")) || !waiting || setState(attempt, "offline"),
      DOUBT_TIME,
    );
    let waiting = true;
    const response = await fetch(`api/${path}`, { signal }).catch(() => null);
    waiting = false;
    clearTimeout(doubt);
    if (response && response.status <= 500) {
      setState(attempt, null);
      if (!response.ok) throw await refusalIn(response);
      const body = await response.json().catch(() => undefined);
      if (body !== undefined && !signal?.aborted) return body;
    }
    if (!signal?.aborted) setState(attempt, "offline");
    await sleep(signal?.aborted ? 0 : backOff(failures));
  }
  setState(attempt, null);
  return new Promise(() => {});
}

// Calls `onEvents` with each batch. Every connection begins with a snapshot.
export async function follow(path, { signal, onEvents, onRefused, onEnd }) {
  const feed = {};
  signal.addEventListener("abort", () => setState(feed, null));
  for (let failures = 0; !signal.aborted; failures += 1) {
    let heard = false;
    const { code, reason } = await listen(`ws/${path}`, signal, (text) => {
      if (!heard) setState(feed, "online");
      heard = true;
      failures = 0;
      onEvents(JSON.parse(text));
    });
    // A browser does not say why a handshake failed, but a plain request gets the same answer.
    const answer = heard || signal.aborted ? null : await probe(`ws/${path}`);
    if (signal.aborted) return;
    if (code === NORMAL_CLOSURE || [403, 404].includes(answer?.status)) {
      setState(feed, null);
      return answer ? onRefused?.(await refusalIn(answer), answer.status) : onEnd?.(reason);
    }
    setState(feed, "offline", answer?.headers.has("Retry-After") ? "Server full" : "Offline");
    await sleep(backOff(failures));
  }
}

export function listen(path, signal, onText, onOpen) {
  return new Promise((resolve) => {
    const url = new URL(path, document.baseURI);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    let lastHeard = performance.now();
    const watchdog = setInterval(async () => {
      if (performance.now() - lastHeard < QUIET_TIME) return;
      lastHeard = performance.now();
      if (socket.readyState !== WebSocket.OPEN || !(await probe("healthz"))) end({});
    }, WATCH_GAP);

    function end(closure) {
      clearInterval(watchdog);
      signal.removeEventListener("abort", end);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(closure);
    }

    signal.addEventListener("abort", end);
    socket.onclose = end;
    socket.onopen = () => onOpen?.(socket);
    socket.onmessage = ({ data }) => {
      lastHeard = performance.now();
      onText(data);
    };
  });
}
