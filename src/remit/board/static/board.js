import { forgetComments, placeComments, writtenComments } from "./comments.js";
import "./drafts.js";
import { morph, unpinned } from "./morph.js";
import { announce } from "./notices.js";
import { whileThePageMoves } from "./pointer.js";
import { attachedFiles, offerNewBranch } from "./request.js";

const PAUSE_MS = 1000;
const HIDDEN_PAUSE_MS = 5000;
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
  announce(page);
  whileThePageMoves(() => {
    morph(main, page.getElementById("main"));
    placeComments();
  });
  unpinned.clear();
  // An item that has moved to another stage is a new element with the same id.
  if (!focused.isConnected) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
}

async function watch() {
  try {
    await refresh(main.dataset.version);
  } finally {
    setTimeout(watch, document.hidden ? HIDDEN_PAUSE_MS : PAUSE_MS);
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

const does = (form, action) => form.getAttribute("action") === `do/${action}`;

async function send(form, submitter) {
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    if (does(form, "request")) body.set("attached", await attachedFiles());
    if (does(form, "comments")) body.set("comments", writtenComments());
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    return await response.json();
  } catch {
    return { error: "The board gave no answer.\nSee the terminal that runs it." };
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.id === "search") return location.assign(`search?${new URLSearchParams(new FormData(form))}`);
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const refusal = form.querySelector(".refusal");
  refusal.replaceChildren();
  const reply = await send(form, event.submitter);
  form.ariaBusy = null;
  if (reply.error) {
    refusal.textContent = reply.error;
    if (reply.new_branch) offerNewBranch(reply.new_branch);
    return lookAgain(form);
  }
  form.reset();
  if (does(form, "comments")) forgetComments();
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
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) target.form?.requestSubmit();
});

document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".drawer:not([open])") && lookAgain(target.querySelector("form")),
  { capture: true },
);

document.addEventListener("visibilitychange", () => document.hidden || refresh(main.dataset.version));

if (sessionStorage.getItem("said")) say(sessionStorage.getItem("said"));
sessionStorage.removeItem("said");
setTimeout(watch, PAUSE_MS);
