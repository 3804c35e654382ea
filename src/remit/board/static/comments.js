// The owner's comments on lines of the diff. They outlive updates and reloads, until they are sent or removed.

const tray = () => document.getElementById("comments");
const storageKey = `comments ${location.pathname.split("/").pop()}`;
const rows = new Map();

const codeOf = (line) => line.lastElementChild.textContent;
const make = (name, properties, ...children) => {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
};

function save() {
  sessionStorage.setItem(storageKey, JSON.stringify([...rows.keys()]));
}

function add(comment) {
  const area = make("textarea", { rows: 2, value: comment.text });
  const remove = make("button", { type: "button", className: "plain" }, "Remove");
  const label = make("label", {}, `Your comment on ${comment.path}, ${comment.is_removed ? "removed " : ""}line ${comment.line}`, area);
  const row = make("tr", { className: "comment" }, make("td", { colSpan: 3 }, make("div", { className: "remark" }, label, remove)));
  area.addEventListener("input", () => {
    comment.text = area.value;
    save();
  });
  remove.addEventListener("click", () => {
    rows.delete(comment);
    row.remove();
    save();
  });
  rows.set(comment, row);
  return row;
}

function lineOf(comment) {
  const file = [...document.querySelectorAll(".file")].filter((one) => one.dataset.path === comment.path);
  const lines = file.flatMap((one) => [...one.querySelectorAll(`[data-line="${comment.line}"]`)]).map((button) => button.closest("tr"));
  return lines.find((line) => line.matches(".removed") === comment.is_removed && codeOf(line) === comment.code);
}

// A comment whose line a new version has changed or moved is shown below the diff, and still quotes what the owner saw.
export function placeComments() {
  if (!tray()) return;
  for (const [comment, row] of rows) {
    const line = lineOf(comment);
    const adrift = tray().querySelector("tbody");
    if (line && line.nextElementSibling !== row) line.after(row);
    if (!line && row.parentNode !== adrift) adrift.append(row);
  }
}

export const writtenComments = () => JSON.stringify([...rows.keys()]);

export function forgetComments() {
  rows.forEach((row) => row.remove());
  rows.clear();
  save();
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-line]")) return;
  const line = target.closest("tr");
  const known = [...rows.keys()].find((comment) => lineOf(comment) === line);
  const place = { path: line.closest(".file").dataset.path, line: Number(target.dataset.line) };
  const row = rows.get(known) ?? add({ ...place, is_removed: line.matches(".removed"), code: codeOf(line), text: "" });
  placeComments();
  row.querySelector("textarea").focus();
});

JSON.parse(sessionStorage.getItem(storageKey) ?? "[]").forEach(add);
placeComments();
