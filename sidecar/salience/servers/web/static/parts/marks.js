// Saying that a note was useful at a moment, or misleading.

import { useEffect, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { labelOf, mark } from "../lib/marks.js";
import { Problem } from "./layout.js";

export function Marks({ recall, id }) {
  // A click shows at once, and until the log that follows it has been read.
  const [click, setClick] = useState(null);
  const [error, setError] = useState(null);
  useEffect(() => setClick((last) => (last?.isSaved ? null : last)), [recall]);
  const current = click?.label ?? labelOf(recall, id);

  async function toggle(label) {
    const own = { label: label === current ? "none" : label, isSaved: false };
    setClick(own);
    setError(null);
    try {
      await mark(recall, id, own.label);
      own.isSaved = true;
    } catch (failure) {
      setClick(null);
      setError(failure);
    }
  }

  function button(label, name, tone) {
    return html`
      <button type="button" class=${tone} aria-pressed=${current === label} onClick=${() => toggle(label)}>
        ${name}
      </button>
    `;
  }

  return html`
    <div class="actions">${button("useful", "Useful", "good")}${button("harmful", "Misleading", "bad")}</div>
    <${Problem} error=${error} />
  `;
}
