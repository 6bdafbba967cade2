// Calls to the console, and the session that they carry.
import { element, parse } from "./dom.js";

let session = "";
const keeper = window.SharedWorker && new SharedWorker("/static/keeper.js", { extendedLifetime: true });

export class SignedOut extends Error {}

// The kept token, after keeping `token` if there is one.
function kept(token) {
  return new Promise((resolve) => {
    if (!keeper) return resolve(token);
    keeper.onerror = () => resolve(token);
    keeper.port.onmessage = ({ data }) => resolve(data);
    keeper.port.postMessage(token);
    setTimeout(resolve, 2000, token);
  });
}

export async function signIn(link) {
  const response = link && (await fetch("/session", { method: "POST", headers: { Authorization: `Bearer ${link}` } }));
  session = (await kept(response?.ok ? (await response.json()).session : "")) || session;
}

export async function post(name, fields = {}, options = {}) {
  if (!session) throw new SignedOut("You are signed out.");
  const headers = { Authorization: `Bearer ${session}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(fields), ...options });
  if (response.ok) return response;
  if (response.status === 401) throw new SignedOut("You are signed out.");
  const { error, html } = await response.json().catch(() => ({ error: "The console failed; its terminal says why." }));
  throw Object.assign(new Error(error), { html });
}

export async function call(name, fields) {
  return (await post(name, fields)).json();
}

export function noteOf(error) {
  if (error.html) return parse(error.html);
  return element("p", "note bad", error instanceof TypeError ? "The console does not answer." : error.message);
}
