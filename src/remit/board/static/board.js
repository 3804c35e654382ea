import { morph, unpinned } from "./morph.js";

const PAUSE_MS = 1000;
const SAID_MS = 6000;
const [main, said, offline] = ["main", "said", "offline"].map((id) => document.getElementById(id));
let looks = 0;
let fading;

async function refresh(version = "") {
  const look = ++looks;
  const headers = { "Remit-Version": unpinned.size ? "" : version };
  const response = await fetch(location.href, { headers }).catch(() => null);
  const isPage = response?.headers.get("Content-Type")?.startsWith("text/html");
  offline.hidden = isPage || response?.status === 204;
  if (!isPage) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (look !== looks) return;
  const focused = document.activeElement;
  document.title = page.title;
  morph(main, page.getElementById("main"));
  unpinned.clear();
  // An item that has moved to another stage is a new element with the same id.
  if (!focused.isConnected) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
}

async function watch() {
  try {
    if (!document.hidden) await refresh(main.dataset.version);
  } finally {
    setTimeout(watch, PAUSE_MS);
  }
}

function say(text) {
  said.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => said.replaceChildren(), SAID_MS * text.split("\n").length);
}

// After a refusal, or once it is closed, a form is about what the page now shows.
function lookAgain(form) {
  unpinned.add(form);
  return refresh();
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve([file.name, reader.result.split(",")[1] ?? ""]);
    reader.readAsDataURL(file);
  });
}

function attach(event, { files, types }) {
  const chooser = document.querySelector("[type=file]");
  if (!chooser || !files.length) return;
  if (event.type === "drop" || !types.includes("text/plain")) event.preventDefault();
  const all = new DataTransfer();
  for (const file of [...chooser.files, ...files]) all.items.add(file);
  chooser.files = all.files;
}

document.addEventListener("paste", (event) => attach(event, event.clipboardData));
document.addEventListener("drop", (event) => attach(event, event.dataTransfer));
document.addEventListener("dragover", (event) => document.querySelector("[type=file]") && event.preventDefault());

async function send(form, submitter) {
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const files = [...(form.querySelector("[type=file]")?.files ?? [])];
    if (files.length) body.set("attached", JSON.stringify(await Promise.all(files.map(encoded))));
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    return await response.json();
  } catch {
    return { error: "The board gave no answer.\nSee the terminal that runs it." };
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const refusal = form.querySelector(".refusal");
  refusal.replaceChildren();
  const reply = await send(form, event.submitter);
  form.ariaBusy = null;
  if (reply.error) {
    refusal.textContent = reply.error;
    return lookAgain(form);
  }
  form.reset();
  form.closest("details")?.removeAttribute("open");
  const text = [reply.said, ...reply.warnings].join("\n");
  if (reply.go) {
    sessionStorage.setItem("said", text);
    location.assign(String(reply.go));
  } else {
    say(text);
    await refresh();
  }
});

function close(drawer) {
  drawer.open = false;
  drawer.querySelector(".refusal").replaceChildren();
  drawer.querySelector("summary").focus();
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-close]")) return;
  target.form.reset();
  close(target.closest(".drawer"));
});

document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (key === "Escape" && target.closest(".drawer[open]")) close(target.closest(".drawer"));
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) target.form.requestSubmit();
});

document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".drawer:not([open])") && lookAgain(target.querySelector("form")),
  { capture: true },
);

if (sessionStorage.getItem("said")) say(sessionStorage.getItem("said"));
sessionStorage.removeItem("said");
setTimeout(watch, PAUSE_MS);
