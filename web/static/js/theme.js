// A classic script, so that the remembered theme is in place before the first paint.
try {
  document.documentElement.dataset.theme = localStorage.getItem("conductor.theme") ?? "dark";
} catch {
  // Storage is blocked: the page stays dark.
}
