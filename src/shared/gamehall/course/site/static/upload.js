// Sending what is dropped on the page or chosen, and going on to its receipt.

const LITTER = /(^|\/)(\.git|\.venv|venv|\.idea|\.vs|__pycache__|\.DS_Store)(\/|$)/;
const promised = (call) => new Promise(call);

// As [path, file]. A folder's reader gives its entries in portions.
async function filesIn(entry) {
  const path = entry.fullPath.slice(1);
  if (LITTER.test(path)) return [];
  if (entry.isFile) return [[path, await promised(entry.file.bind(entry))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await promised(reader.readEntries.bind(reader))).length;) {
    found.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return found;
}

export function acceptUploads(zone) {
  const say = (text) => (zone.querySelector("[role=alert]").textContent = text);

  async function send(finding) {
    say("Sending…");
    try {
      const files = (await finding).filter(([path]) => !LITTER.test(path));
      if (!files.length) return say("There is no file in that.");
      if (files.reduce((sum, [, file]) => sum + file.size, 0) > zone.dataset.most * 2 ** 20) {
        return say(
          `It is larger than ${zone.dataset.most} MB. Leave out built files and libraries.`,
        );
      }
      const body = new FormData();
      for (const [path, file] of files) body.append("file", file, path);
      const answer = await (await fetch(zone.dataset.to, { method: "POST", body })).json();
      if (answer.error) say(`Not taken. ${answer.error}`);
      else location.assign(`/submissions/${answer.id}`);
    } catch {
      say(
        "There is no receipt. Reload this page, and send it again unless it is among your versions.",
      );
    }
  }

  for (const input of zone.querySelectorAll("input")) {
    input.addEventListener("change", () => {
      send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    });
  }
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const found = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => [item.webkitGetAsEntry(), item.getAsFile()])
      .map(([entry, file]) => (entry ? filesIn(entry) : [[file.name, file]]));
    send(Promise.all(found).then((lists) => lists.flat()));
  });
}
