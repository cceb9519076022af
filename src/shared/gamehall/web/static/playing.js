// What playing needs in both games: a connection that survives a reload, a name, and invitations.

import { h, put, svg } from "shared/dom.js";
import { backOff, getJson, listen, setState, sleep } from "shared/net.js";

export const canPlay = Boolean(document.body.dataset.play);
export const TAKEN_OVER = 4001;
const GIVING_UP = 4000;
const FINAL = [1000, GIVING_UP, TAKEN_OVER];
const PREFIX = "play ";
const KEPT_TIME = 7 * 24 * 3600 * 1000;

// `randomUUID` exists only under HTTPS.
export const randomWord = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

export const savedState = (name) => JSON.parse(localStorage.getItem(PREFIX + name));
export const forgetState = (name) => localStorage.removeItem(PREFIX + name);
export const savedNames = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));

for (const name of savedNames()) {
  if (Date.now() - savedState(name).savedAt > KEPT_TIME) forgetState(name);
}

// `state` is shared by the tabs of a browser, and outlives them. It is saved after each line, with
// the count of lines that made it, so the server can send exactly those that a page has missed.
export class GameLink {
  #socket = null;
  #attempt = null;
  #givingUp = false;

  constructor(name, fresh) {
    this.name = name;
    this.state = savedState(name) ?? fresh;
  }

  get online() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  save() {
    this.state.savedAt = Date.now();
    localStorage.setItem(PREFIX + this.name, JSON.stringify(this.state));
  }

  // Another tab may have played on since this one last looked.
  load() {
    Object.assign(this.state, savedState(this.name));
  }

  send(line) {
    if (this.online) this.#socket.send(line);
    return this.online;
  }

  // Ends the game's connection for good. False if the server cannot be told just now.
  giveUp() {
    this.#givingUp = this.online;
    if (this.#givingUp) this.#socket.close(GIVING_UP);
    return this.#givingUp;
  }

  reconnect() {
    this.#attempt?.abort();
  }

  // Gives the close code once the connection is over for good, or null once `signal` is aborted.
  // In that case the server keeps the connection for a while, as it does for a closed tab.
  // `onLost` is called whenever the websocket has broken and will be tried again.
  async run(path, { query, signal, onOpen, onLine, onLost }) {
    const { state } = this;
    // A phone that wakes may hold a dead socket for minutes.
    const onVisible = () => document.hidden || this.reconnect();
    document.addEventListener("visibilitychange", onVisible);
    signal?.addEventListener("abort", () => this.reconnect());
    const key = (state.key ??= randomWord(16));
    this.#givingUp = false;
    this.save();
    let code = null;
    for (let failures = 0; !FINAL.includes(code) && !signal?.aborted; failures += 1) {
      this.load();
      if (state.key !== key) {
        code = TAKEN_OVER;
        break;
      }
      const resuming = state.seen != null;
      const search = new URLSearchParams({ ...query(), key });
      if (resuming) search.set("seen", state.seen);
      this.#attempt = new AbortController();
      const opened = (socket) => {
        [this.#socket, failures] = [socket, 0];
        state.seen ??= 0;
        setState(this, "online");
        onOpen(resuming);
        this.save();
      };
      const heard = (line) => {
        state.seen += 1;
        onLine(line);
        this.save();
      };
      ({ code } = await listen(`play/${path}?${search}`, this.#attempt.signal, heard, opened));
      if (this.#givingUp) code = GIVING_UP;
      if (FINAL.includes(code) || this.#attempt.signal.aborted) continue;
      setState(this, "offline");
      onLost?.();
      await sleep(backOff(failures));
    }
    document.removeEventListener("visibilitychange", onVisible);
    setState(this, null);
    if (!FINAL.includes(code)) return null;
    if (code !== TAKEN_OVER) {
      state.key = state.seen = null;
      this.save();
    }
    return code;
  }
}

export const field = (label, input) => h("label", { class: "labelled" }, label, input);

export function form(onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form", { class: "fields", onsubmit }, ...children);
}

export const button = (label, onclick, more = {}) =>
  h("button", { type: "button", onclick, ...more }, label);

// The browser's own `required` lets spaces through. `problemOf` may object to more.
export function textInput(attributes, problemOf = () => "") {
  const input = h("input", { required: true, oninput: check, ...attributes });
  function check() {
    const text = input.value.trim();
    input.setCustomValidity(text ? problemOf(text) : "Type a name; spaces alone are not one.");
  }
  check();
  return input;
}

export const nameInput = (problemOf) =>
  textInput({ maxlength: 32, value: localStorage.nickname, autocomplete: "nickname" }, problemOf);

// Says what an action costs before it is taken. `actions` maps labels to functions. The way out
// has the focus, so that a stray Enter costs nothing. It closes by itself once `signal` is aborted.
export function confirmFirst(question, cost, actions, wayOut, signal) {
  const choice = ([label, act]) =>
    button(label, () => {
      dialog.close();
      act();
    });
  const dialog = h(
    "dialog",
    { class: "panel", "aria-label": question, onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("h2", {}, question),
      h("p", {}, cost),
      h(
        "div",
        { class: "fields" },
        Object.entries(actions).map(choice),
        button(wayOut, () => dialog.close(), { class: "primary", autofocus: true }),
      ),
    ),
  );
  signal.addEventListener("abort", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function qrCode(rows) {
  const squares = rows.flatMap((row, y) =>
    [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const viewBox = `-4 -4 ${rows.length + 8} ${rows.length + 8}`;
  const path = svg("path", { d: squares.join("") });
  return svg("svg", { class: "qr", viewBox, role: "img", "aria-label": "QR code" }, path);
}

// The link to `hash` on this server, as text and as a QR code. `onLink` gets the server's answer.
export function invitation(hash, signal, onLink) {
  const element = h("div", { class: "invitation" });
  const flag = h("code", {}, "--host 0.0.0.0");
  const query = new URLSearchParams({ link: new URL(hash, document.baseURI) });
  getJson(`invitation?${query}`, signal).then(({ link, code, local }) => {
    put(
      element,
      qrCode(code),
      h("a", { href: link }, link),
      local && h("p", { class: "soft" }, "Other machines need a server with ", flag, "."),
    );
    onLink?.({ link, local });
  });
  return element;
}

// On a phone it would otherwise unfold below the edge of the screen.
export const bringIntoView = (element) => element.scrollIntoView({ block: "nearest" });

export const foldedInvitation = (title, hash, signal) =>
  h(
    "details",
    { class: "panel", ontoggle: ({ target }) => target.open && bringIntoView(target) },
    h("summary", { class: "caption" }, title),
    invitation(hash, signal),
  );
