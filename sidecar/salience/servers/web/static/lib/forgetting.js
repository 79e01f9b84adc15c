// A forget erases for good, so it is held back for a moment. Until it is sent, an undo loses nothing.

import { change } from "./api.js";
import { Shared } from "./shared.js";

export const GRACE_S = 10;

// Each is { note, timer, opener, isSent, error }. `opener` is the element that had the focus.
export const forgettings = new Shared([]);

function find(id) {
  return forgettings.value.find((each) => each.note.id === id);
}

function update(id, changes) {
  forgettings.set(forgettings.value.map((each) => (each.note.id === id ? { ...each, ...changes } : each)));
}

export function forgetSoon(note) {
  cancelForgetting(note.id);
  const timer = setTimeout(() => forgetNow(note.id), 1000 * GRACE_S);
  forgettings.set([...forgettings.value, { note, timer, opener: document.activeElement }]);
}

export function cancelForgetting(id) {
  clearTimeout(find(id)?.timer);
  forgettings.set(forgettings.value.filter((each) => each.note.id !== id));
}

export async function forgetNow(id) {
  clearTimeout(find(id).timer);
  update(id, { isSent: true, error: null });
  try {
    await change("forget", { ids: [id] }, { keepalive: true });
    cancelForgetting(id);
  } catch (error) {
    update(id, { isSent: false, error });
  }
}

// Closing the tab is no undo.
addEventListener("pagehide", () => {
  const waiting = forgettings.value.filter((each) => !each.isSent);
  waiting.forEach((each) => forgetNow(each.note.id));
});
