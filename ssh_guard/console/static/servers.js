// Servers: the cards, their buttons and their command boxes.
import { call, noteOf } from "./api.js";
import { converse } from "./conversation.js";
import { element, find, inTurn, isOff, reconcile, setOff } from "./dom.js";
import { edit } from "./editor.js";

const cards = find("#cards");
const sectionNote = find("#servers-note");

export const refresh = inTurn(async () => {
  try {
    const reply = await call("servers");
    reconcile(cards, reply.cards, renew);
    find("#host-names").replaceChildren(...reply.cards.map(({ key }) => new Option(key)));
    find("#check-all").hidden = !reply.cards.length;
    if (sectionNote.isFailure) tell("");
  } catch (error) {
    tell(noteOf(error), true);
  }
});

function tell(note, isFailure = false) {
  sectionNote.replaceChildren(note);
  sectionNote.isFailure = isFailure;
}

// The command box and its output stay as they are.
function renew(card, fresh) {
  const focused = card.contains(document.activeElement) && document.activeElement.dataset.action;
  find(".facts", card).replaceWith(find(".facts", fresh));
  if (!find(".run", card) && find(".run", fresh)) find(".facts", card).after(find(".run", fresh));
  if (focused) (find(`[data-action=${focused}]`, card) ?? find("button", card)).focus({ preventScroll: true });
}

async function openEditor(fields) {
  try {
    const saved = await edit(fields);
    if (!saved) return;
    tell("");
    await refresh();
    const card = [...cards.children].find((each) => each.dataset.name === saved.name);
    if (!card) return tell(saved.note);
    find(".result", card).replaceChildren(saved.note);
    find("[data-action=edit]", card).focus();
  } catch (error) {
    tell(noteOf(error));
  }
}

find("#add").addEventListener("click", () => openEditor({}));

find("#check-all").addEventListener("click", async ({ target }) => {
  if (isOff(target)) return;
  setOff(target, true);
  target.textContent = "Testing…";
  tell((await converse("check-all", {})).note);
  await refresh();
  target.textContent = "Test all";
  setOff(target, false);
});

cards.addEventListener("click", async ({ target }) => {
  const { action } = target.dataset;
  const card = target.closest(".server");
  if (!action || card.isBusy) return;
  const fields = { name: card.dataset.name, layer: find(".facts", card).dataset.layer };
  if (action === "edit") return openEditor(fields);
  const result = find(".result", card);
  card.isBusy = true;
  result.replaceChildren(action === "remove" ? "" : element("p", "note busy", "Connecting…"));
  const { ok, note } = await converse(action, fields);
  await refresh();
  card.isBusy = false;
  if (ok && action === "remove") {
    tell(note);
    find("#add").focus();
  } else {
    result.replaceChildren(note);
  }
});

cards.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.running) return;
  const card = form.closest(".server");
  const { command, allow_write: mayWrite } = form.elements;
  const fields = { name: card.dataset.name, command: command.value, allow_write: mayWrite.checked ? "yes" : "no" };
  const running = (form.running = new AbortController());
  const note = element("p", "note busy", "Running…");
  note.appendChild(element("button", "", "Stop")).addEventListener("click", () => running.abort());
  find(".result", card).replaceChildren(note);
  mayWrite.checked = false;
  const reply = await converse("run", fields, running.signal);
  if (note.contains(document.activeElement)) command.focus();
  find(".result", card).replaceChildren(reply.note);
  form.running = null;
});
