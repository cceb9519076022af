// The controls of a replay: play and pause, steps, a slider, the speed, and their keys.

import { ICONS, h, iconButton } from "shared/dom.js";

export const WAIT = Infinity; // From `advance`: nothing to show until `wake` is called.
export const STOP = null; // From `advance`: the end.

// `advance()` shows the next step, and gives the milliseconds for which to leave it.
// `move(by)` and `seek(step)` are the viewer's own steps; `rewind()` comes before playing anew.
export function createTransport({ advance, move, seek, rewind, onToggle, keys = {} }) {
  let playing = false;
  let timer = null;
  let run = 0; // Tells a step that was still loading that it has been overtaken.
  let waiting = false;

  const toggle = iconButton("Play", ICONS.play, togglePlaying);
  toggle.classList.add("primary");
  const byHand = (action) => () => {
    pause();
    action();
  };
  const slider = h("input", {
    type: "range",
    min: 0,
    max: 0,
    value: 0,
    "aria-label": "Position",
    oninput: byHand(() => seek(slider.valueAsNumber)),
  });
  const speed = h(
    "select",
    { "aria-label": "Speed" },
    [0.5, 1, 2, 4].map((value) => h("option", { value, selected: value === 1 }, `${value}×`)),
  );
  const actions = {
    ArrowLeft: byHand(() => move(-1)),
    ArrowRight: byHand(() => move(1)),
    Home: byHand(() => seek(0)),
    End: byHand(() => seek(Number(slider.max))),
    " ": togglePlaying,
    ...keys,
  };
  const mark = h(
    "button",
    {
      type: "button",
      class: "fault-mark",
      title: "Go to the fault",
      hidden: true,
      onclick: actions.End,
    },
    "!",
  );
  const element = h(
    "div",
    { class: "transport" },
    toggle,
    iconButton("Step back", ICONS.back, actions.ArrowLeft),
    iconButton("Step forward", ICONS.forward, actions.ArrowRight),
    slider,
    mark,
    speed,
  );

  function setPlaying(value) {
    playing = value;
    waiting = false;
    run += 1;
    clearTimeout(timer);
    toggle.title = toggle.ariaLabel = value ? "Pause" : "Play";
    toggle.querySelector("path").setAttribute("d", value ? ICONS.pause : ICONS.play);
  }

  function pause() {
    setPlaying(false);
  }

  function play(delay = 0) {
    setPlaying(true);
    timer = setTimeout(tick, delay / speed.value);
  }

  async function togglePlaying() {
    if (playing) pause();
    else play((await rewind()) ?? 0);
    onToggle?.();
  }

  async function tick() {
    const started = run;
    const delay = await advance();
    if (started !== run) return;
    if (delay === STOP) {
      pause();
      element.dispatchEvent(new Event("ended", { bubbles: true }));
    } else if (delay === WAIT) waiting = true;
    else play(delay);
  }

  function onKey(event) {
    const stepping = ["ArrowLeft", "ArrowRight"].includes(event.key);
    const typing = !stepping && event.target.closest("select, input:not([type=range])");
    const pressing = event.key === " " && event.target.closest("button, summary");
    if (typing || pressing || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in actions && element.offsetParent) {
      event.preventDefault();
      actions[event.key]();
    }
  }
  document.addEventListener("keydown", onKey);

  return {
    element,
    play,
    pause,
    get playing() {
      return playing;
    },
    wake() {
      if (waiting) play();
    },
    show(step, last, description, endsInFault) {
      mark.hidden = !endsInFault;
      slider.max = last;
      slider.value = step;
      slider.ariaValueText = description;
    },
    destroy() {
      pause();
      document.removeEventListener("keydown", onKey);
    },
  };
}
