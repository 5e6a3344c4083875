// An image that is pasted or dropped on a terminal goes to the session's machine, and so to the agent.

import { toast } from "../feedback.js";

const MAX_IMAGE_BYTES = 10 * 1024 * 1024;

/** @param {(bytes: Uint8Array) => Promise<unknown>} upload */
export function acceptImages(area, upload) {
  async function send(files) {
    try {
      for (const file of files) {
        if (file.size > MAX_IMAGE_BYTES) throw new Error("An image is at most 10 MiB.");
        await upload(new Uint8Array(await file.arrayBuffer()));
      }
    } catch (error) {
      toast(error.message, { problem: true });
    }
  }

  area.addEventListener(
    "paste",
    (event) => {
      // A spreadsheet's cells come as text and as a picture of them. The text is what was meant.
      const { files, types } = event.clipboardData;
      if (!files.length || types.includes("text/plain")) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      send([...files]);
    },
    true,
  );
  area.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    area.classList.add("dropping");
  });
  area.addEventListener("dragleave", () => area.classList.remove("dropping"));
  area.addEventListener("drop", (event) => {
    event.preventDefault();
    area.classList.remove("dropping");
    send([...event.dataTransfer.files]);
  });
}
