// A classic script, so that the sidebar has its mode, width and folds before the first paint.
// From then on they are mode.js's and folds.js's.
try {
  const { dataset, style } = document.documentElement;
  // An upright phone shows neither, but it may be turned on its side.
  const phone = matchMedia("(pointer: coarse) and ((max-width: 500px) or (max-height: 500px))");
  const mode = localStorage.getItem("conductor.sidebar.mode") ?? (phone.matches && "rail");
  dataset.sidebar = mode === "rail" || mode === "hidden" ? "rail" : "full";
  const size = Number(localStorage.getItem("conductor.sidebar.size"));
  if (size) style.setProperty("--sidebar-size", `${size}px`);

  const folds = { ...JSON.parse(localStorage.getItem("conductor.sidebar.folds")) };
  const onRail = dataset.sidebar === "rail" && !matchMedia("(max-width: 760px)").matches;
  const fold = () => {
    for (const section of document.querySelectorAll("#rows details")) {
      if (onRail || section.id in folds) section.open = onRail || !folds[section.id];
    }
  };
  const parsing = new MutationObserver(fold);
  parsing.observe(document, { childList: true, subtree: true });
  const parsed = () => {
    parsing.disconnect();
    fold();
  };
  document.addEventListener("readystatechange", parsed, { once: true });
} catch {
  // Storage is blocked: the sidebar is the full one, folded as the server drew it.
}
