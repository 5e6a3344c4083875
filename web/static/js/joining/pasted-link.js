// A link or an invite, as someone has pasted it.

import { url } from "../server.js";

const LINK = /^(https?|conductor):\/\/([^?#]+)\/join\/([\w-][\w.-]*)(\?[^#]*)?#([\w-]+)$/;

/** Its `server` is empty if that is this page's own. */
export function parseLink(text) {
  const [, scheme, place, id, query, token] = LINK.exec(text.trim()) ?? [];
  const asked = new URLSearchParams(query);
  const plain = scheme === "http" || asked.get("http") === "1";
  const server = asked.get("server") || `${plain ? "http" : "https"}://${place}`;
  if (!token || !/^https?:\/\/./i.test(server)) {
    throw new Error("That is not a whole link or invite. It has /join/ and a # in it.");
  }
  return { id, token, server: server === location.origin + url("") ? "" : server };
}
