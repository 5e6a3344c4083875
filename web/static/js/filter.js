// The sidebar's filter box.

const input = document.getElementById("filter");
const list = document.getElementById("session-list");

function applyFilter() {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row) => words.every((word) => row.dataset.words.toLowerCase().includes(word));
  for (const row of list.querySelectorAll("[data-words]")) {
    row.toggleAttribute("data-match", matches(row));
    row.hidden = ![row, ...row.querySelectorAll("[data-words]")].some(matches); // parents stay
  }
  for (const group of list.querySelectorAll("details")) {
    group.hidden = !group.querySelector("li:not([hidden])");
    if (words.length) group.open = true;
  }
  const anyShown = list.querySelector("details:not([hidden])");
  document.getElementById("no-match").hidden = !words.length || Boolean(anyShown);
}

input.addEventListener("input", applyFilter);
list.addEventListener("htmx:after:swap", applyFilter);
input.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter") {
    applyFilter();
    list.querySelector("[data-match] > a")?.click();
  }
  if (event.key === "Escape") {
    input.value = "";
    applyFilter();
    input.blur();
  }
});
