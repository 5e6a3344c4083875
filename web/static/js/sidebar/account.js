// The owner's name, and the dialogs of the menu behind its initials.

import { clearProblem, showProblem, toast } from "../feedback.js";
import { greetAgain } from "../net/socket.js";
import { initialsOf } from "../people.js";
import { signIn } from "../server.js";
import { recall, remember } from "../storage.js";

const initials = document.getElementById("initials");
const dialog = document.getElementById("dialog");

function showInitials() {
  initials.textContent = initialsOf(recall("name") || initials.dataset.default);
}

function onRenamed() {
  showInitials();
  greetAgain();
}

const FORMS = {
  name({ name }) {
    if (!remember("name", name.trim())) throw new Error("Allow this site to store data.");
    onRenamed();
  },
  async token({ token }) {
    await signIn({ token });
    toast("That is this workbench's token");
  },
};

showInitials();
addEventListener("storage", ({ key }) => key === "conductor.name" && onRenamed());
dialog.addEventListener("htmx:before:settle", () => {
  const field = dialog.querySelector("[data-account=name] input");
  if (field) field.value = recall("name") ?? "";
});
dialog.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.account) return;
  event.preventDefault();
  clearProblem(form);
  try {
    await FORMS[form.dataset.account](Object.fromEntries(new FormData(form)));
    dialog.close();
  } catch (error) {
    showProblem(form, error.message);
  }
});
