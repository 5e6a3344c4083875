// A review: comments that wait, shown beneath their lines, until all go to the agent as one prompt.

import { wroteInChat } from "../../chat/unread.js";
import { say, toast } from "../../feedback.js";
import { stamp } from "../drawing.js";
import { placeOf } from "../whereabouts.js";
import { counted, legible, span, unindented } from "../words.js";

const MAX_COMMENTS = 50;
const NOTE_PX = 30;

export const deliveryWords = (outcome) =>
  ({
    taken: "Sent to the agent",
    queued: "Queued for when the agent is ready",
  })[outcome] ?? "Typed, but the agent may not have taken it";

export class Review {
  comments = [];

  #editor;
  #parts;
  #marks = new Map(); // by Monaco's editor: what is drawn in it, and a way to take that out

  constructor(editor, parts) {
    [this.#editor, this.#parts] = [editor, parts];
    parts.review.onclick = () => this.#show();
    parts.reviewForm.onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    parts.reviewDiscard.onclick = () => this.#finish();
    parts.reviewDialog.onclose = () => this.#changed();
  }

  add(comment) {
    if (this.comments.length >= MAX_COMMENTS) {
      throw new Error(`A review has at most ${MAX_COMMENTS} comments. Send this one first.`);
    }
    this.comments.push(comment);
    this.#changed();
  }

  remembered() {
    return { comments: this.comments, text: this.#parts.reviewWords.value };
  }

  restore({ comments = [], text = "" } = {}) {
    [this.comments, this.#parts.reviewWords.value] = [comments, text];
    this.draw();
  }

  draw() {
    const { stage, front } = this.#editor;
    this.#parts.review.hidden = !this.comments.length;
    this.#parts.reviewCount.textContent = this.comments.length;
    for (const editor of stage.editors) {
      const model = editor.getModel();
      const { path, revision } = front.originOf(model) ?? {};
      const here = this.comments.filter((each) => each.path === path && each.revision === revision);
      const drawn = JSON.stringify([here, model.id, here.length && model.getVersionId()]);
      if (this.#marks.get(editor)?.drawn === drawn) continue;
      this.#marks.get(editor)?.remove();
      this.#marks.set(editor, { drawn, remove: this.#mark(editor, here) });
    }
  }

  #mark(editor, comments) {
    const lines = comments.length ? editor.getModel().getLinesContent() : [];
    const placed = comments.map((comment) => [comment, placeOf(comment, lines) ?? comment]);
    const decorations = editor.createDecorationsCollection(
      placed.map(([, { start, end }]) => ({
        range: { startLineNumber: start, startColumn: 1, endLineNumber: end, endColumn: 1 },
        options: { isWholeLine: true, linesDecorationsClassName: "line-reviewed" },
      })),
    );
    let zones;
    editor.changeViewZones((view) => {
      zones = placed.map(([{ text }, { end }]) => {
        const { root, words } = stamp("note");
        words.textContent = root.title = text;
        root.onclick = () => this.#show();
        return view.addZone({ afterLineNumber: end, heightInPx: NOTE_PX, domNode: root });
      });
    });
    // Monaco drops both along with the model.
    const leaving = editor.onDidChangeModel(() => this.#marks.delete(editor) && leaving.dispose());
    return () => {
      leaving.dispose();
      decorations.clear();
      editor.changeViewZones((view) => zones.map((zone) => view.removeZone(zone)));
    };
  }

  #changed() {
    this.draw();
    this.#editor.arrange();
  }

  #show() {
    const { reviewDialog, reviewList, reviewProblem } = this.#parts;
    reviewList.replaceChildren(...this.comments.map((comment) => this.#row(comment)));
    say(reviewProblem, "");
    this.#count();
    reviewDialog.showModal();
    this.#parts.reviewWords.focus();
  }

  #count() {
    this.#parts.reviewSend.textContent = `Send ${counted(this.comments.length, "comment")} to the agent`;
  }

  #row(comment) {
    const row = stamp("review-comment");
    const place = `${legible(comment.path)}:${span(comment)}`;
    row.place.textContent = place + (comment.revision && ` at ${comment.revision.slice(0, 7)}`);
    row.quoted.textContent = unindented(comment.lines);
    Object.assign(row.words, { value: comment.text, ariaLabel: `Comment on ${place}` });
    row.words.oninput = () => Object.assign(comment, { text: row.words.value });
    row.drop.onclick = () => {
      this.comments = this.comments.filter((each) => each !== comment);
      row.root.remove();
      this.#count();
      if (!this.comments.length) this.#parts.reviewDialog.close();
    };
    return row.root;
  }

  async #send() {
    const { reviewSend, reviewWords, reviewProblem } = this.#parts;
    const { column, line, whereabouts } = this.#editor.files;
    reviewSend.disabled = true;
    try {
      // The agent may have moved the lines since, and must be told where they are now.
      const comments = [];
      for (const comment of this.comments) {
        comments.push({ ...comment, ...(await whereabouts.of(comment).catch(() => null)) });
      }
      const { outcome } = await line.ask("review", { comments, text: reviewWords.value });
      wroteInChat(column, comments.length + (reviewWords.value.trim() ? 1 : 0));
      this.#finish();
      toast(deliveryWords(outcome));
    } catch (error) {
      say(reviewProblem, error.message);
    } finally {
      reviewSend.disabled = false;
    }
  }

  #finish() {
    this.comments = [];
    this.#parts.reviewWords.value = "";
    this.#parts.reviewDialog.close();
  }
}
