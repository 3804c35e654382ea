// Brings a page up to date in place. What the owner has opened, typed or focused is theirs, and is left alone.

const key = (node) => node.getAttribute?.("id") || `${node.nodeName}.${node.getAttribute?.("class") ?? ""}`;

function holdsWords(node) {
  if (!node.querySelector) return false;
  const areas = [...node.querySelectorAll("textarea:not(.comment *)")];
  const typed = areas.some((area) => area.value.trim() !== area.defaultValue.trim());
  return typed || node.querySelector(".refusal:not(:empty), [aria-busy]") !== null;
}

// What was settled elsewhere stays while it holds the owner's words, or an answer to them.
function keep(node) {
  if (node.classList.contains("gone") || node.querySelector("[aria-busy]")) return;
  node.classList.add("gone");
  const note = Object.assign(document.createElement("p"), { className: "gone-note" });
  const dismiss = Object.assign(document.createElement("button"), { type: "button", textContent: "Dismiss" });
  dismiss.addEventListener("click", () => node.remove());
  note.append("This no longer waits for you. Anything that you typed is kept. ", dismiss);
  node.append(note);
}

function attributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// A decision that the owner has begun stays bound to what they saw then, until they have been told that it changed.
export const unpinned = new Set();
const isPinned = (input) => input.closest("details[open]") && !unpinned.has(input.form);

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("input[type=hidden]") ? isPinned(old) : old.matches("input, textarea, select, .refusal, [data-own]")) return;
  if (old.isEqualNode(fresh)) return;
  attributes(old, fresh);

  const unused = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((child) => [unused.get(key(child))?.shift(), child]);
  const kept = new Set();
  for (const node of [...unused.values()].flat()) {
    if (node.matches?.(".comment") || holdsWords(node)) kept.add(node);
    else node.remove();
  }
  [...kept].filter((node) => !node.matches(".comment")).forEach(keep);

  let next = old.firstChild;
  for (const [mine, child] of pairs) {
    while (kept.has(next)) next = next.nextSibling;
    // Moving a node would take its focus away, so the others move around it.
    if (mine && (mine === next || mine.contains(document.activeElement))) next = mine.nextSibling;
    else old.insertBefore(mine ?? child, next);
    if (mine) morph(mine, child);
  }
}
