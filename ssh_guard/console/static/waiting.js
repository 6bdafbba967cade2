// Waiting for you. A click must reach the request that the person read, so new ones join at the end, one that is
// settled keeps its place while the pointer is near, and an Approve that has just appeared or moved does not work yet.
import { call } from "./api.js";
import { find, isOff, parse, setOff } from "./dom.js";

const ARMING_MS = 1000;
const LINGER_MS = 15000;
const list = find("#requests");
const OUTCOMES = {
  approve: ["good", "Approved for one run. Tell the agent to repeat its call."],
  deny: ["bad", "Denied."],
};

const open = () => [...list.children].filter((request) => !request.settledAt);
export const shown = () => open().map((request) => request.dataset.key).join(" ");

export function update(entries) {
  const waiting = new Set(entries.map(({ key }) => key));
  for (const request of [...list.children]) {
    if (!request.settledAt && !request.isAnswering && !waiting.has(request.dataset.key)) {
      settle(request, "quiet", "Answered elsewhere, or expired.");
    }
    const isInUse = find("#waiting").matches(":hover") || request.matches(":focus-visible, :has(:focus-visible)");
    if (request.settledAt && performance.now() - request.settledAt > LINGER_MS && !isInUse) request.remove();
  }
  for (const { key, html } of entries.filter((entry) => entry.html)) {
    const request = parse(html).firstElementChild;
    request.dataset.key = key;
    list.append(request);
    find("#announcement").textContent = `${request.ariaLabel} is waiting.`;
  }
  armAfterMoves();
  count();
}

function count() {
  const { length } = open();
  Object.assign(find("#count"), { textContent: length, hidden: !length });
  document.title = length ? `(${length}) ssh-guard` : "ssh-guard";
}

function armAfterMoves() {
  for (const request of open()) {
    const button = find("[data-answer=approve]", request);
    const place = Math.round(button.getBoundingClientRect().top + scrollY);
    if (request.place === place) continue;
    request.place = place;
    setOff(button, true);
    clearTimeout(request.arming);
    request.arming = setTimeout(() => setOff(button, Boolean(request.settledAt)), ARMING_MS);
  }
}

function say(request, tone, text) {
  Object.assign(find(".state", request), { className: `state ${tone}`, textContent: text });
}

function settle(request, tone, text) {
  request.settledAt = performance.now();
  request.classList.add("settled");
  say(request, tone, text);
  for (const button of request.querySelectorAll("button")) setOff(button, true);
}

list.addEventListener("click", async ({ target }) => {
  const { answer } = target.dataset;
  const request = target.closest(".request");
  armAfterMoves();
  if (!answer || isOff(target) || request.isAnswering) return;
  request.isAnswering = true;
  try {
    await call(answer, { id: request.dataset.key, plan: request.dataset.plan });
    settle(request, ...OUTCOMES[answer]);
    if (answer === "approve") {
      const deny = find("[data-answer=deny]", request);
      deny.textContent = "Take back";
      setOff(deny, false);
    }
  } catch (error) {
    say(request, "bad", `Not answered: ${error.message}`);
  }
  request.isAnswering = false;
  armAfterMoves();
  count();
});
