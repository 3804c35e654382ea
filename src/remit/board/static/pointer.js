// One click is one decision: a click never counts for something that has only just slid under the pointer.

const CONTROLS = "button, summary, label, a";
const SETTLE_MS = 1000;
const NUDGE_PX = 8;
let pointer = null;
let slid = null;

const under = () => pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS);

export function whileThePageMoves(change) {
  const before = under();
  change();
  if (under() !== before) slid = { ...pointer, at: performance.now() };
}

function isStray({ detail, target, clientX, clientY }) {
  // A key gives a click with no count, and a form's fields and the page's text keep their double click.
  if (!detail || !target.closest(CONTROLS) || target.matches("textarea, select, input:not([type])")) return false;
  if (detail > 1) return true;
  const hasStayed = slid && Math.hypot(clientX - slid.x, clientY - slid.y) < NUDGE_PX;
  return hasStayed && performance.now() - slid.at < SETTLE_MS;
}

document.addEventListener("pointermove", ({ clientX, clientY }) => (pointer = { x: clientX, y: clientY }));
document.addEventListener("pointerdown", ({ clientX, clientY }) => (pointer = { x: clientX, y: clientY }));
document.addEventListener(
  "click",
  (event) => {
    if (!isStray(event)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
