// The form for a new request: its draft, its files, and the confirmation of a new branch.

const DRAFT = "request";
const form = document.getElementById("request-form-new");
const chooser = form?.querySelector("[type=file]");
const kept = () => [...form.elements].filter((field) => field.name && !field.matches("[type=hidden], [name=new_branch]"));
const stateOf = (field) => (field.type === "checkbox" ? "checked" : "value");

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve([file.name, reader.result.split(",")[1] ?? ""]);
    reader.readAsDataURL(file);
  });
}

export const attachedFiles = async () => JSON.stringify(await Promise.all([...chooser.files].map(encoded)));

function attach(event, { files, types }) {
  if (!files.length) return;
  if (event.type === "drop" || !types.includes("text/plain")) event.preventDefault();
  const all = new DataTransfer();
  for (const file of [...chooser.files, ...files]) all.items.add(file);
  chooser.files = all.files;
}

export function offerNewBranch(name) {
  const tick = form.elements.new_branch;
  Object.assign(tick, { value: name ?? "", checked: false });
  tick.closest("label").hidden = !name;
  tick.closest("label").querySelector("code").textContent = name ?? "";
}

if (form) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT) ?? "{}");
  for (const field of kept()) field[stateOf(field)] = draft[field.name] ?? field[stateOf(field)];
  form.addEventListener("input", ({ target }) => {
    if (target.name === "onto") offerNewBranch(null);
    sessionStorage.setItem(DRAFT, JSON.stringify(Object.fromEntries(kept().map((field) => [field.name, field[stateOf(field)]]))));
  });
  form.addEventListener("reset", () => sessionStorage.removeItem(DRAFT));
  document.addEventListener("paste", (event) => attach(event, event.clipboardData));
  document.addEventListener("drop", (event) => attach(event, event.dataTransfer));
  document.addEventListener("dragover", (event) => event.preventDefault());
}
