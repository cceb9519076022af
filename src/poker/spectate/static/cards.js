// Cards in SVG. Each colour also has a shape and its letter, for those who cannot tell hues apart.

import { svg } from "shared/dom.js";

const COLOURS = {
  R: ["red", "M0 13C-22-2-10-19 0-7 10-19 22-2 0 13z"],
  G: ["yellow", "M0-14 12 0 0 14-12 0z"],
  A: ["blue", "M0-11.5a11.5 11.5 0 1 0 0 23 11.5 11.5 0 0 0 0-23z"],
  V: ["green", "M0-13 13.5 11h-27z"],
};
const BOX = "0 0 60 86";
const outline = () => svg("rect", { class: "paper", x: 1, y: 1, width: 58, height: 84, rx: 7 });

export const numberOf = (card) => Number.parseInt(card, 10);

export const cardBack = () =>
  svg(
    "svg",
    { class: "card back", viewBox: BOX, "aria-hidden": "true" },
    outline(),
    svg("rect", { class: "pattern", x: 6, y: 6, width: 48, height: 74, rx: 4 }),
    svg("path", { d: "M30 25 43 43 30 61 17 43zM30 35l6 8-6 8-6-8z" }),
  );

export function cardFace(card, winning) {
  const letter = card.at(-1);
  const [colour, shape] = COLOURS[letter];
  const label = `${numberOf(card)} ${colour}${winning ? ", winning" : ""}`;
  return svg(
    "svg",
    {
      class: `card ${colour}${winning ? " winning" : ""}`,
      viewBox: BOX,
      role: "img",
      "aria-label": label,
    },
    outline(),
    svg("text", { class: "number", x: 30, y: 39 }, numberOf(card)),
    svg("path", { d: shape, transform: "translate(21 63)" }),
    svg("text", { class: "letter", x: 46, y: 70 }, letter),
  );
}
