// On the report's first page: fills in the tables.

import * as tables from "tournament/tables.js";

const data = JSON.parse(document.getElementById("data").textContent);
const pages = new Map(data.pages);
const links = {
  bot: (name) => `bots/${pages.get(name)}`,
  match: (name, id) => `${links.bot(name)}#match-${id}`,
};
for (const [name, make] of Object.entries(tables))
  document.getElementById(name).append(make(data, links));
