// Drawing one line of a chat. All of it is another's text, and none of it becomes markup.

import { legible, span, unindented } from "../files/words.js";

// The punctuation after it is not part of it, but for a bracket that it has opened.
const ADDRESS = /(https?:\/\/[^\s<>"]*(?:[^\s<>".,;:!?)\]']|\)(?<=\/\/\S*\([^\s()]*\))))/;

const clock = (seconds, more) =>
  new Date(seconds * 1000).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", ...more });

function linked(text) {
  return text.split(ADDRESS).map((part, index) => {
    if (index % 2 === 0) return part;
    const link = { href: part, textContent: part, target: "_blank", rel: "noreferrer" };
    return Object.assign(document.createElement("a"), link);
  });
}

function outcome({ kind, open, handledBy, handledAt, sentTo }) {
  if (kind === "question" && handledBy) return `Answered by ${handledBy}`;
  if (kind === "question") return open ? "" : "No longer asked";
  const at = clock(handledAt, { second: "2-digit" });
  return handledBy ? `Sent to ${sentTo || "agent"} by ${handledBy} · ${at}` : "";
}

/** files/cards.js opens it, and says where its lines are now. */
function drawQuote(card, quote) {
  const at = quote.revision && ` at ${quote.revision.slice(0, 7)}`;
  const place = `${legible(quote.path)}:${span(quote)}${at}`;
  Object.assign(card.querySelector("[data-part=place]"), { textContent: place, title: place });
  card.querySelector("pre").textContent = unindented(quote.lines);
  card.quote = quote;
}

export function drawLine(template, line) {
  const row = template.content.firstElementChild.cloneNode(true);
  const part = (name) => row.querySelector(`[data-part=${name}]`);
  Object.assign(row.dataset, { line: line.id, kind: line.kind });
  row.toggleAttribute("data-open", line.open);
  part("by").textContent = line.by;
  part("on").textContent = line.on && `on ${line.on}`;
  part("at").textContent = clock(line.at);
  part("text").append(...linked(line.text));
  if (line.quote) drawQuote(part("quote"), line.quote);
  else part("quote").remove();
  part("outcome").textContent = outcome(line);
  for (const [choice, textContent] of line.open ? line.choices.entries() : []) {
    const button = {
      type: "button",
      className: "button",
      name: "choice",
      value: choice,
      textContent,
    };
    part("choices").append(Object.assign(document.createElement("button"), button));
  }
  return row;
}
