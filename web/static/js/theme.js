// A classic script, so that the remembered theme is in place before the first paint.
// It is remembered as dark, light or system. The root element has only the first two.
{
  const root = document.documentElement;
  const systemIsLight = matchMedia("(prefers-color-scheme: light)");

  const apply = () => {
    try {
      const chosen = localStorage.getItem("conductor.theme");
      const light = chosen === "system" ? systemIsLight.matches : chosen === "light";
      root.dataset.theme = light ? "light" : "dark";
    } catch {
      // Storage is blocked: the page stays dark.
    }
  };

  new MutationObserver(() => {
    const panel = getComputedStyle(root).getPropertyValue("--panel");
    document.querySelector("meta[name=theme-color]").content = panel;
    dispatchEvent(new Event("theme:shown"));
  }).observe(root, { attributeFilter: ["data-theme"] });

  apply();
  systemIsLight.addEventListener("change", apply);
  addEventListener("storage", ({ key }) => key === "conductor.theme" && apply());
}
