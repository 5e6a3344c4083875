// The sign-in page: by a one-time code, typed or in the address's fragment, or by the token.

import { clearProblem, showProblem } from "./feedback.js";
import { signIn, url } from "./server.js";

const form = document.getElementById("sign-in");

function destination() {
  const wanted = new URLSearchParams(location.search).get("next");
  const next = new URL(wanted?.startsWith("/") ? wanted : url("/"), location.origin);
  return next.origin === location.origin ? next.href : url("/");
}

async function enter(fields) {
  clearProblem(form);
  try {
    await signIn(fields);
    location.replace(destination());
  } catch (error) {
    showProblem(form, error.message);
  }
}

function useCode() {
  const code = location.hash.slice(1);
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  enter({ code });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { code, token } = form.elements;
  enter(code.value.trim() ? { code: code.value } : { token: token.value });
});
form.elements.code.addEventListener("input", ({ target }) => {
  form.elements.token.required = !target.value.trim();
});
addEventListener("hashchange", useCode);
useCode();
