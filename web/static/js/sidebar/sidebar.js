// The sidebar's parts, and keeping the page's own row in sight.

import "./account.js";
import "./filter.js";
import "./keys.js";
import "./rail.js";
import { itemOf, list, onUpdate } from "./rows.js";

let revealed = "";

/** Once for each page, so that it never fights the person's own scrolling. */
function revealCurrent() {
  const row = list.querySelector(".row[aria-current=page]");
  const id = row ? itemOf(row).id : "";
  if (id === revealed) return;
  revealed = id;
  if (!row?.checkVisibility()) return;
  itemOf(row).scrollIntoView({ block: "nearest" });
  row.scrollIntoView({ block: "nearest" }); // the top of a run that is taller than the list
}

revealCurrent();
onUpdate(revealCurrent);
