// A value that lives outside the components, which are drawn again when it changes.

import { useLayoutEffect, useState } from "preact/hooks";

export class Shared {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    this.#listeners.forEach((listener) => listener(value));
  }

  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useShared(shared) {
  const [, redraw] = useState(shared.value);
  useLayoutEffect(() => shared.listen(redraw), [shared]);
  return shared.value;
}

const drafts = new Map();

// Like `useState`, but what was typed is still there after a visit to another view.
export function useDraft(name, initial) {
  if (!drafts.has(name)) drafts.set(name, new Shared(initial));
  const draft = drafts.get(name);
  return [useShared(draft), (value) => draft.set(value)];
}
