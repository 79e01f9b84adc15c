// The button that forgets a note, and the notices that can take it back.

import { useLayoutEffect, useRef } from "preact/hooks";
import { cancelForgetting, forgetNow, forgetSoon, forgettings, GRACE_S } from "../lib/forgetting.js";
import { shortened } from "../lib/format.js";
import { html } from "../lib/html.js";
import { useShared } from "../lib/shared.js";
import { Problem } from "./layout.js";

export function useIsBeingForgotten(id) {
  return useShared(forgettings).some((each) => each.note.id === id);
}

export function ForgetButton({ note }) {
  return html`<button type="button" class="bad" onClick=${() => forgetSoon(note)}>Forget</button>`;
}

export function ForgetNotices() {
  const notices = useShared(forgettings).map((each) => html`<${ForgetNotice} key=${each.note.id} ...${each} />`);
  return html`<div class="toasts" role="status">${notices}</div>`;
}

function ForgetNotice({ note, opener, isSent, error }) {
  const undoButton = useRef();
  useLayoutEffect(() => undoButton.current.focus({ preventScroll: true }), []);

  function undo() {
    if (isSent) return;
    cancelForgetting(note.id);
    opener.focus({ preventScroll: true });
  }

  function erase() {
    if (isSent) return;
    opener.focus({ preventScroll: true });
    forgetNow(note.id);
  }

  const quoted = `“${shortened(note.text, 60)}”`;
  return html`
    <div class="toast">
      <p>${error ? `${quoted} was not forgotten.` : `${quoted} will be erased for good within ${GRACE_S} seconds.`}</p>
      <div class="actions">
        <button type="button" class="primary" ref=${undoButton} aria-disabled=${isSent} onClick=${undo}>Undo</button>
        <button type="button" aria-busy=${isSent} onClick=${erase}>Erase now</button>
      </div>
      <${Problem} error=${error} />
    </div>
  `;
}
