// Finding one's way in the session list. An item is the <li> of a session, a run or a shared link,
// and its row is the link at its top.

export const list = document.getElementById("rows");

export const itemOf = (element) => element.closest("#rows li");
export const rowOf = (item) => item.querySelector(".row");
export const nameOf = (item) => item.querySelector("strong").textContent;
export const askingOf = (item) => item.querySelector(":scope > session-asking");

export const shownRows = () =>
  [...list.querySelectorAll(".row")].filter((row) => row.checkVisibility());

/** After each update of the list, before it is painted. */
export const onUpdate = (listener) => list.addEventListener("htmx:before:settle", listener);
