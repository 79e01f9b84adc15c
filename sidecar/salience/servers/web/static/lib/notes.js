// What several views do with notes.

import { call, change } from "./api.js";

const MOST_IDS = 10_000;
const LONGEST_CUE_BYTES = 1024;

export async function notesById(ids) {
  const wanted = [...new Set(ids)].slice(0, MOST_IDS);
  const { items } = await call("list_memories", { ids: wanted, limit: wanted.length });
  return new Map(items.map((note) => [note.id, note]));
}

// The list is read again first, since the agent may have added to it since the page was drawn.
export async function addTo(id, field, entry) {
  const current = (await notesById([id])).get(id);
  const entries = new Set([...(current?.[field] ?? []), entry]);
  await change("update_memory", { id, [field]: [...entries] });
}

export function asCue(text) {
  const oneLine = text.trim().replace(/\s+/g, " ");
  const { read } = new TextEncoder().encodeInto(oneLine, new Uint8Array(LONGEST_CUE_BYTES));
  return oneLine.slice(0, read);
}
