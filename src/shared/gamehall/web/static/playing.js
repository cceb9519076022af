// What playing needs in both games: a connection that survives a reload, a name, and invitations.

import { h, put, svg } from "shared/dom.js";
import { backOff, getJson, listen, setState, sleep } from "shared/net.js";

export const canPlay = Boolean(document.body.dataset.play);
export const TAKEN_OVER = 4001;
const GIVING_UP = 4000;
const FINAL = [1000, GIVING_UP, TAKEN_OVER];

// `randomUUID` exists only under HTTPS.
export const randomWord = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

// `state` lasts as long as the tab. It is saved after each line, with the count of lines that
// made it, so the server can send exactly those that a page has missed.
export class GameLink {
  #socket = null;
  #attempt = null;

  constructor(name, fresh) {
    this.name = `play ${name}`;
    this.state = JSON.parse(sessionStorage.getItem(this.name)) ?? fresh;
  }

  get online() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  save() {
    sessionStorage.setItem(this.name, JSON.stringify(this.state));
  }

  send(line) {
    if (this.online) this.#socket.send(line);
    return this.online;
  }

  close() {
    this.#socket?.close(GIVING_UP);
  }

  // Gives the close code, once the connection is over for good.
  async run(path, query, { onOpen, onLine }) {
    const { state } = this;
    // A phone that wakes may hold a dead socket for minutes.
    const renew = () => document.hidden || this.#attempt.abort();
    document.addEventListener("visibilitychange", renew);
    state.key ??= randomWord(16);
    this.save();
    let code = null;
    for (let failures = 0; !FINAL.includes(code); failures += 1) {
      const resuming = state.seen != null;
      const search = new URLSearchParams({
        ...query,
        key: state.key,
        ...(resuming && { seen: state.seen }),
      });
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
      if (FINAL.includes(code) || this.#attempt.signal.aborted) continue;
      setState(this, "offline");
      await sleep(backOff(failures));
    }
    document.removeEventListener("visibilitychange", renew);
    setState(this, null);
    state.key = state.seen = null;
    this.save();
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

export const nameInput = () =>
  h("input", {
    required: true,
    maxlength: 32,
    value: localStorage.nickname,
    autocomplete: "nickname",
  });

function qrCode(rows) {
  const squares = rows.flatMap((row, y) =>
    [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const viewBox = `-4 -4 ${rows.length + 8} ${rows.length + 8}`;
  const path = svg("path", { d: squares.join("") });
  return svg("svg", { class: "qr", viewBox, role: "img", "aria-label": "QR code" }, path);
}

// The link to `hash` on this server, as text and as a QR code.
export function invitation(hash, signal) {
  const element = h("div", { class: "invitation" });
  const query = new URLSearchParams({ link: new URL(hash, document.baseURI) });
  getJson(`invitation?${query}`, signal).then(({ link, code, local }) =>
    put(
      element,
      qrCode(code),
      h("a", { href: link }, link),
      local && h("p", { class: "soft" }, "Other machines need a server with --host 0.0.0.0."),
    ),
  );
  return element;
}

export const foldedInvitation = (title, hash, signal) =>
  h(
    "details",
    { class: "panel" },
    h("summary", { class: "caption" }, title),
    invitation(hash, signal),
  );
