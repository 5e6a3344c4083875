// Addressing the server that this page came from.

import { recall, remember } from "./storage.js";

const BASE = document.documentElement.dataset.base;
const KEY_NAME = `key${BASE}`;
const PROBE_EVERY_MS = 400;
const PROBE_TIMEOUT_MS = 4000;

export const KEY_HEADER = "X-Conductor-Key";
export const UNREACHABLE = "The server cannot be reached. Try again when it is back.";

export const url = (path) => BASE + path;

/** The half of a sign-in that only this origin can read. The other half is the cookie. */
export const signInKey = () => recall(KEY_NAME) ?? "";

export function goToSignIn() {
  const next = location.pathname + location.search;
  location.replace(`${url("/sign-in")}?${new URLSearchParams({ next })}`);
}

/** The message of a failed response's body, which a proxy may have written instead of us. */
export function problemIn(text) {
  try {
    return JSON.parse(text).error.message;
  } catch {
    return UNREACHABLE;
  }
}

/** Fetch JSON. A failure is an Error whose message can be shown, `final` if no retry helps. */
export async function request(path, options) {
  const response = await fetch(url(path), options).catch(() => null);
  if (response?.ok) return response.json();
  const final = [401, 403, 404].includes(response?.status);
  throw Object.assign(new Error(problemIn(await response?.text())), { final });
}

/** What the owner's requests carry: the sign-in's key, and the name that others are to see. */
export const ownerHeaders = () => ({
  [KEY_HEADER]: signInKey(),
  "X-Conductor-Name": encodeURIComponent(recall("name") ?? ""),
});

/** The same, for the hello of a session's or a run's connection. */
export const ownerHello = () => ({ key: signInKey(), name: recall("name") ?? "" });

/** With a `token` or a one-time `code`. */
export async function signIn(fields) {
  const options = { method: "POST", headers: ownerHeaders(), body: new URLSearchParams(fields) };
  const { key } = await request("/sign-in", options);
  if (!remember(KEY_NAME, key)) throw new Error("Allow this site to store data, and try again.");
}

export function post(path, body) {
  const headers = { ...ownerHeaders(), "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let probing = null;

/** Resolves once the server answers. Browsers punish failed WebSockets, so they all wait here. */
export function serverIsBack() {
  probing ??= probe().finally(() => {
    probing = null;
  });
  return probing;
}

async function probe() {
  for (let attempt = 1; ; attempt++) {
    try {
      return await request("/api/health", { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    } catch {
      await sleep(PROBE_EVERY_MS * Math.min(1 + attempt / 50, 5));
    }
  }
}
