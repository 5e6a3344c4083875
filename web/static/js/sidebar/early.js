// A classic script, so that the sidebar has its mode and width before the first paint.
try {
  const { dataset, style } = document.documentElement;
  // An upright phone shows neither, but it may be turned on its side.
  const phone = matchMedia("(pointer: coarse) and ((max-width: 500px) or (max-height: 500px))");
  const mode = localStorage.getItem("conductor.sidebar.mode") ?? (phone.matches && "rail");
  dataset.sidebar = mode === "rail" || mode === "hidden" ? "rail" : "full";
  const size = Number(localStorage.getItem("conductor.sidebar.size"));
  if (size) style.setProperty("--sidebar-size", `${size}px`);
} catch {
  // Storage is blocked: the sidebar is the full one.
}
