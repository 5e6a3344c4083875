// The sign-in page: by a one-time code, typed or in the address's fragment, or by the token.

import { clearProblem, showProblem } from "./feedback.js";
import { KEY_HEADER, keepSignInKey, request, signInKey, url } from "./server.js";

const form = document.getElementById("sign-in");

function destination() {
  const wanted = new URLSearchParams(location.search).get("next");
  const next = new URL(wanted?.startsWith("/") ? wanted : url("/yard"), location.origin);
  return next.origin === location.origin ? next.href : url("/yard");
}

async function signIn(fields) {
  clearProblem(form);
  try {
    const headers = { [KEY_HEADER]: signInKey() };
    const body = new URLSearchParams(fields);
    const { key } = await request("/sign-in", { method: "POST", headers, body });
    if (!keepSignInKey(key)) throw new Error("Allow this site to store data, and try again.");
    location.replace(destination());
  } catch (error) {
    showProblem(form, error.message);
  }
}

function useCode() {
  const code = location.hash.slice(1);
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn({ code });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { code, token } = form.elements;
  signIn(code.value.trim() ? { code: code.value } : { token: token.value });
});
form.elements.code.addEventListener("input", ({ target }) => {
  form.elements.token.required = !target.value.trim();
});
addEventListener("hashchange", useCode);
useCode();
