// The page that the shell shows, which navigation replaces.

/** What it is of, as the server knows it: {page, session, …}. */
export const currentView = () => JSON.parse(document.getElementById("main").dataset.view);

export function onNewPage(listener) {
  document.addEventListener("htmx:after:settle", ({ target }) => {
    if (target.id === "main") listener();
  });
}
