// Activity: the audit log, its filters and its exports.
import { call, post } from "./api.js";
import { find, inTurn, reconcile } from "./dom.js";

const filters = find("#filters");
const query = () => Object.fromEntries(new FormData(filters));
const tell = (tone, textContent) => Object.assign(find("#activity-note"), { className: tone, textContent });

export const refresh = inTurn(async () => {
  try {
    const { rows, note } = await call("activity", query());
    reconcile(find("#records"), rows);
    tell("quiet", note);
  } catch (error) {
    tell("bad", error.message);
  }
});

let typing;
filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(refresh, 300);
});
filters.addEventListener("submit", (event) => event.preventDefault());

for (const button of document.querySelectorAll("[data-export]")) {
  button.addEventListener("click", async () => {
    try {
      const kind = button.dataset.export;
      const href = URL.createObjectURL(await (await post(`export.${kind}`, query())).blob());
      Object.assign(document.createElement("a"), { href, download: `ssh-guard-activity.${kind}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    } catch (error) {
      tell("bad", error.message);
    }
  });
}
