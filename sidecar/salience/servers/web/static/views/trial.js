// "What did my agent get?", asked of a prompt or an action that one makes up. It leaves no trace in the store.

import { counted, placeInFile } from "../lib/format.js";
import { useCall } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { useDraft } from "../lib/shared.js";
import { Choice, Form, TextField } from "../parts/controls.js";
import { Badge, Card, Disclosure, Empty, Loaded } from "../parts/layout.js";
import { useProjectName } from "../parts/projects.js";
import { WhyItCame } from "../parts/signals.js";
import { WhyNot } from "../parts/why-not.js";

const PATH = { label: "File", placeholder: "src/billing/invoice.py", required: true };
const COMMAND = { label: "Command", placeholder: "git push --force", rows: 2, required: true };
const KINDS = {
  prompt: {
    name: "A prompt",
    fields: { text: { label: "Prompt", placeholder: "What would you ask your agent?", rows: 2, required: true } },
  },
  command: { name: "A command", fields: { text: COMMAND } },
  failure: { name: "A command that failed", fields: { text: COMMAND, output: { label: "Its output", rows: 2 } } },
  read: { name: "Reading a file", fields: { path: PATH } },
  edit: { name: "Editing a file", fields: { path: PATH, text: { label: "What is written", rows: 2 } } },
  search: { name: "Searching the code", fields: { text: { label: "Pattern", required: true } } },
};
const KIND_OPTIONS = Object.entries(KINDS).map(([kind, { name }]) => [kind, name]);

function asMoment(draft) {
  if (draft.kind === "prompt") return { query: draft.text };
  const fields = Object.keys(KINDS[draft.kind].fields).map((name) => [name, draft[name]]);
  return { action: { kind: draft.kind, ...Object.fromEntries(fields) } };
}

export function Trial({ address }) {
  const [draft, setDraft] = useDraft("trial", { kind: "prompt", text: "", path: "", output: "" });
  const [tried, setTried] = useDraft("tried", null);
  const bound = (name) => ({ value: draft[name], onChange: (value) => setDraft({ ...draft, [name]: value }) });
  const field = ([name, attributes]) => html`<${TextField} key=${name} ...${attributes} ...${bound(name)} />`;

  function submit() {
    if (draft.kind === "prompt" && !draft.text.trim()) throw new Error("Write a prompt first");
    setTried(asMoment(draft));
  }

  return html`
    <${Card}
      title="Try a prompt or an action"
      about="A trial is no session: it is not logged or counted, and teaches nothing."
    >
      <${Form} label="Trial" submitLabel="Try" submit=${submit}>
        <${Choice} label="Kind" options=${KIND_OPTIONS} ...${bound("kind")} />
        ${Object.entries(KINDS[draft.kind].fields).map(field)}
      <//>
    <//>
    ${tried && html`<${Outcome} moment=${{ ...tried, project: address.project }} />`}
  `;
}

function scopeOf(project, nameOf) {
  if (project) return `In ${nameOf(project)}.`;
  return project === "" ? "From global notes alone." : "From the notes of all projects.";
}

function Outcome({ moment }) {
  // As the hook asks: documents come with prompts alone, and only a session can be held.
  const params = { ...moment, explain: true, documents: !moment.action, session_id: "dashboard trial" };
  const preview = useCall("preview_recall", params);
  const nameOf = useProjectName();

  const draw = ({ memories, chunks, dropped, hold, text, tokens }) => html`
    ${hold && html`<p class="notice warn">The action would be held once, so that the agent reads this first.</p>`}
    ${!text && html`<${Empty}>Nothing would be injected.<//>`}
    <ul class="injected" aria-label="Injected" aria-live="polite">
      ${memories.map((note) => html`<${WouldCome} key=${note.id} note=${note} />`)}
      ${chunks.map((chunk) => html`<${Passage} key=${chunk.id} chunk=${chunk} />`)}
    </ul>
    ${text && html`<${Block} text=${text} tokens=${tokens} />`}
    <h3>Missing a note?</h3>
    <${WhyNot} moment=${moment} nearMissIds=${dropped.map((each) => each.id)} />
  `;

  return html`
    <${Card} title="What the agent would get" about=${scopeOf(moment.project, nameOf)}>
      <${Loaded} state=${preview}>${draw}<//>
    <//>
  `;
}

function Block({ text, tokens }) {
  return html`
    <${Disclosure} summary="As the agent would get it: ${counted(tokens, "token")}">
      <pre tabindex="0">${text}</pre>
    <//>
  `;
}

function WouldCome({ note }) {
  return html`
    <li class="row-body">
      <p class="text">${note.text}</p>
      <${WhyItCame} why=${note.why} />
    </li>
  `;
}

function Passage({ chunk }) {
  return html`
    <li class="row-body">
      <p class="meta"><${Badge}>document<//><code title=${chunk.path}>${placeInFile(chunk)}</code></p>
      <p class="text">${chunk.text}</p>
    </li>
  `;
}
