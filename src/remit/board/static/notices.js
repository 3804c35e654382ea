// If the owner asks for it, the browser tells them when something new waits.

const WANTED = "notify";
const toggle = document.getElementById("notify");
const waitsOf = (page) => [...page.getElementById("waits").children];
let known = new Set(waitsOf(document).map((wait) => wait.dataset.key));

const isOn = () => window.Notification?.permission === "granted" && localStorage.getItem(WANTED) === "yes";

export function announce(page) {
  const waits = waitsOf(page);
  for (const wait of waits.filter((one) => !known.has(one.dataset.key) && one.textContent && isOn())) {
    // With a tag, several tabs make one notification.
    const notice = new Notification(`Remit: ${toggle.dataset.project}`, { body: wait.textContent, tag: wait.dataset.key });
    notice.onclick = () => window.focus();
  }
  known = new Set(waits.map((wait) => wait.dataset.key));
}

function draw() {
  const isBlocked = window.Notification?.permission === "denied";
  toggle.hidden = !window.Notification;
  toggle.disabled = isBlocked;
  toggle.textContent = isBlocked ? "Notifications are blocked" : isOn() ? "Stop notifying" : "Notify me";
}

toggle.addEventListener("click", async () => {
  localStorage.setItem(WANTED, isOn() ? "no" : "yes");
  await Notification.requestPermission();
  draw();
});
draw();
