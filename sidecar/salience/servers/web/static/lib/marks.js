// A mark is one label of a recall's feedback: "useful", "harmful" or "none".

import { change } from "./api.js";

let lastMark = Promise.resolve();

// Marks go one at a time, so that the last click is the one that stands.
export function mark(recall, id, label) {
  const send = () => change("mark", { recall_id: recall.recall_id, id, label });
  lastMark = lastMark.then(send, send);
  return lastMark;
}

export function labelOf(recall, id) {
  if (recall.useful.includes(id)) return "useful";
  return recall.harmful.includes(id) ? "harmful" : "none";
}
