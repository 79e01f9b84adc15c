// What would bring a note at a moment at which it did not come.

import { change } from "./api.js";
import { labelOf, mark } from "./marks.js";
import { addTo, asCue } from "./notes.js";

// The note is meant to stay away for these, or no change to it would help.
const WITHOUT_REMEDY = ["cooldown", "budget", "copy", "other_failure", "superseded", "simulated", "unknown"];

function update(note, changes) {
  return () => change("update_memory", { id: note.id, ...changes });
}

function textOf({ query, action }) {
  return query ?? [action.path, action.text, action.output].filter(Boolean).join(" ");
}

// A glob for this one file. Its brackets and stars stand for themselves.
function asGlob(path) {
  return `/${path.replace(/^\//, "")}`.replace(/[[\]{}*?\\]/g, "\\$&");
}

// It gives { name, effect, apply }, or null.
export function remedyFor({ note, reason, recall, moment, wouldComeNow }) {
  const isAStart = !moment.query && !moment.action;
  const isOfAnotherProject = reason === "scope" && note.project;
  if (WITHOUT_REMEDY.includes(reason)) return null;
  if (isOfAnotherProject) {
    return { name: "Make it global", effect: "Every project will see it", apply: update(note, { project: "" }) };
  }
  if (reason === "other_files" && moment.action?.path) {
    const apply = () => addTo(note.id, "paths", asGlob(moment.action.path));
    return wouldComeNow ? null : { name: "Add this file", effect: "It will be a rule for this file too", apply };
  }
  if (isAStart) {
    const apply = update(note, { pinned: true });
    return note.pinned ? null : { name: "Pin it", effect: "Every session will open with it", apply };
  }
  if (recall) {
    const apply = () => mark(recall, note.id, "useful");
    const isMarked = labelOf(recall, note.id) === "useful";
    return isMarked ? null : { name: "It should have come", effect: "This moment becomes one of its cues", apply };
  }
  // A cue would not outweigh that feedback, which is taken back among the note's cues.
  if (reason === "misled") return null;
  const apply = () => addTo(note.id, "cues", asCue(textOf(moment)));
  return { name: "Add this as a cue", effect: "It will come at moments like this", apply };
}
