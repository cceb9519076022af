// The standings, the plot of ratings and the crosstable, live and in the report.
// `links.bot(name)` and `links.match(name, id)` give addresses; a bot may have none.

import { amount, h, svg } from "shared/dom.js";

const MAX_TICKS = 8;
const signed = (number) => amount(number).replace("-", "−");
const halves = (points) => (points % 1 ? `${Math.floor(points) || ""}½` : String(points));
const num = (tag, text, more = "", title = null) => h(tag, { class: `num ${more}`, title }, text);
const botName = ({ name }, links) =>
  h(links.bot ? "a" : "span", { href: links.bot?.(name), title: name }, h("bdi", {}, name));

const table = (label, head, rows) =>
  h(
    "div",
    { class: "sideways", tabindex: 0, role: "region", "aria-label": label },
    h(
      "table",
      { class: label.toLowerCase() },
      h("thead", {}, h("tr", {}, head)),
      h(
        "tbody",
        {},
        rows.map((cells) => h("tr", {}, cells)),
      ),
    ),
  );

const faultKinds = (row) =>
  Object.entries(row)
    .filter(([key, count]) => key.startsWith("faults_") && count)
    .map(([key, count]) => `${key.slice(7).replaceAll("_", " ")}: ${count}`)
    .join("\n");

export function standings({ standings, tie_breaks }, links) {
  const hasByes = standings.some((row) => row.byes);
  const head = [
    num("th", "Rank"),
    h("th", {}, "Bot"),
    num("th", "Points"),
    num("th", "W–D–L", "", "Wins, draws and losses"),
    hasByes && num("th", "Byes"),
    num("th", "Rounds", "", "Won and lost"),
    Object.values(tie_breaks).map((label) => num("th", label, "label")),
    num("th", "Faults"),
    num("th", "Elo"),
  ];
  return table(
    "Standings",
    head,
    standings.map((row) => [
      num("td", row.rank, "soft"),
      h("th", { scope: "row", class: "name" }, botName(row, links)),
      num("td", h("strong", {}, halves(row.points))),
      num("td", `${row.wins}–${row.draws}–${row.losses}`),
      hasByes && num("td", row.byes),
      num("td", `${row.rounds_won}–${row.rounds_lost}`),
      Object.keys(tie_breaks).map((key) => num("td", +row[key].toFixed(2), "soft")),
      num("td", row.faults, row.faults ? "faulty" : "soft", faultKinds(row)),
      num("td", [
        `${signed(row.elo)} `,
        h("span", { class: "soft margin" }, `±${amount(row.elo_high - row.elo)}`),
      ]),
    ]),
  );
}

export function ratings({ standings }, links) {
  const [low, high] = [
    Math.min(...standings.map((row) => row.elo_low)) - 1,
    Math.max(...standings.map((row) => row.elo_high)) + 1,
  ];
  const unit = 10 ** Math.max(0, Math.floor(Math.log10((high - low) / MAX_TICKS)));
  const step = unit * [1, 2, 5, 10].find((digit) => (high - low) / (unit * digit) <= MAX_TICKS);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  const at = (elo) => `${(100 * (elo / step - first)) / (last - first)}%`;
  const rows = [...standings]
    .sort((a, b) => b.elo - a.elo)
    .map((row) => [
      h("span", { class: "name" }, botName(row, links)),
      svg(
        "svg",
        { role: "img" },
        svg(
          "title",
          {},
          `${row.name}: ${signed(row.elo)}, from ${signed(row.elo_low)} to ${signed(row.elo_high)}`,
        ),
        ticks.map((tick) => svg("line", { class: "tick", x1: at(tick), x2: at(tick), y2: "100%" })),
        svg("line", {
          class: "interval",
          x1: at(row.elo_low),
          x2: at(row.elo_high),
          y1: "50%",
          y2: "50%",
        }),
        svg("circle", { cx: at(row.elo), cy: "50%", r: 5 }),
      ),
    ]);
  const axis = svg(
    "svg",
    { "aria-hidden": "true" },
    ticks.map((tick) => svg("text", { x: at(tick), y: "80%" }, signed(tick))),
  );
  const element = h("div", { class: "ratings" }, rows, h("span"), axis);
  element.style.setProperty("--rows", rows.length + 1);
  return element;
}

// `meetings[row]` lists that bot's matches as [opponent's row, match, points, rounds won, lost].
// A gauntlet has a column only for each of `against`.
export function crosstable({ standings, meetings, against }, links) {
  const columns = against.length ? against : [...standings.keys()];
  const heading = (at) =>
    h(
      "th",
      { title: standings[at].name },
      against.length ? h("bdi", {}, standings[at].name) : at + 1,
    );
  const rows = standings.flatMap((row, index) => {
    if (against.includes(index)) return [];
    const cells = columns.map((at) => h("td", { class: at === index && "self" }));
    for (const [at, id, points, won, lost] of meetings[index]) {
      const [result, title] = [
        ["lost", "drawn", "won"][2 * points],
        `${won}–${lost} against ${standings[at].name}`,
      ];
      cells[columns.indexOf(at)].append(
        h("a", { class: result, href: links.match(row.name, id), title }, halves(points)),
      );
    }
    return [
      [
        h(
          "th",
          { scope: "row", class: "name" },
          h("span", { class: "soft" }, index + 1),
          " ",
          botName(row, links),
        ),
        cells,
      ],
    ];
  });
  const element = table("Crosstable", [h("td"), columns.map(heading)], rows);
  element.style.setProperty("--rows", Math.max(rows.length, columns.length) + 1);
  return element;
}
