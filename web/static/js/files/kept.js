// A session's open tabs, unsaved text and unsent review, kept while its page is not shown.
//
// They are in this browser tab's storage, and so outlast a reload. What does not fit there lasts
// for as long as the page.

const inMemory = new Map();
const nameOf = (session) => `conductor.editor.${session}`;

/** Each open editor then keeps what it has. */
const gather = () => document.dispatchEvent(new Event("files:keep"));

export function kept(session) {
  gather(); // a page arrives before the one that it replaces has left
  if (inMemory.has(session)) return inMemory.get(session);
  try {
    return JSON.parse(sessionStorage.getItem(nameOf(session)));
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function keep(session, state) {
  inMemory.set(session, state);
  try {
    sessionStorage.removeItem(nameOf(session));
    if (state) sessionStorage.setItem(nameOf(session), JSON.stringify(state));
  } catch {
    // Storage is blocked, or full.
  }
}

// A browser may drop a tab that is out of sight, and a phone's says nothing before it unloads one.
document.addEventListener("visibilitychange", gather);

addEventListener("beforeunload", (event) => {
  gather();
  if ([...inMemory.values()].some((state) => state?.unsent)) event.preventDefault();
});
