// <dialog class="context-menu">: a menu at a point, or on a phone a sheet at the foot.
// <button data-menu="id"> opens one. It is no popover, which the release of a right click would close.

const MARGIN_PX = 6;

const itemsOf = (menu) =>
  [...menu.querySelectorAll("[role=menuitem]")].filter((item) => item.checkVisibility());

export function openMenu(menu, { x, y }) {
  if (menu.open) return;
  menu.showModal();
  const within = (at, room) => `${Math.max(Math.min(at, room - MARGIN_PX), MARGIN_PX)}px`;
  menu.style.setProperty("--x", within(x, innerWidth - menu.offsetWidth));
  menu.style.setProperty("--y", within(y, innerHeight - menu.offsetHeight));
}

export function below(element) {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom + 4 };
}

function onKey(event) {
  const menu = event.currentTarget;
  if (event.key === "Tab") menu.close();
  const items = itemsOf(menu);
  const at = items.indexOf(document.activeElement);
  const next = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next % items.length).focus();
}

for (const menu of document.querySelectorAll(".context-menu")) {
  menu.addEventListener("keydown", onKey);
  // Before the item acts, so that it may take the focus. The dialog's own clicks are the backdrop's.
  const onClick = ({ target }) =>
    (target === menu || target.closest("[role=menuitem]")) && menu.close();
  menu.addEventListener("click", onClick, true);
  // A second right click then opens the menu of what is under it.
  menu.addEventListener("pointerdown", ({ target, button }) => {
    if (target === menu && button === 2) menu.close();
  });
  menu.addEventListener("contextmenu", (event) => event.preventDefault());
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-menu]");
  if (button) openMenu(document.getElementById(button.dataset.menu), below(button));
});
