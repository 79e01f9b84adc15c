// The plain building blocks of every view.

import { useState } from "preact/hooks";
import { Disconnected } from "../lib/api.js";
import { html } from "../lib/html.js";
import { inPlainWords } from "../lib/messages.js";

export function Card({ title, about, tools, children }) {
  return html`
    <section class="card" aria-label=${title}>
      <div class="card-head">
        <div>
          <h2>${title}</h2>
          ${about && html`<p class="muted">${about}</p>`}
        </div>
        ${tools}
      </div>
      ${children}
    </section>
  `;
}

export function Badge({ tone = "", title, children }) {
  return html`<span class="badge ${tone}" title=${title}>${children}</span>`;
}

export function Empty({ children }) {
  return html`<p class="empty">${children}</p>`;
}

// Its content is drawn, and so loaded, only while it is open.
export function Disclosure({ summary, children }) {
  const [isOpen, setOpen] = useState(false);
  return html`
    <details onToggle=${(event) => setOpen(event.target.open)}>
      <summary>${summary}</summary>
      ${isOpen && html`<div class="disclosed">${children}</div>`}
    </details>
  `;
}

// One of our messages, in which `backticks` mark code.
export function Message({ text }) {
  const pieces = inPlainWords(text).split("`");
  return pieces.map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : piece));
}

export function Problem({ error }) {
  if (!error) return null;
  return html`<p class="notice bad" role="alert"><${Message} text=${error.message} /></p>`;
}

export function Warnings({ warnings }) {
  return warnings.map((text) => html`<p class="notice warn" role="status"><${Message} text=${text} /></p>`);
}

// Draws `children`, a function of the data, once `useLoaded` or `useCall` has some.
export function Loaded({ state: { data, error }, children: draw }) {
  const ownError = error instanceof Disconnected ? null : error;
  return html`
    <${Problem} error=${ownError} />
    ${!data && !error && html`<p class="empty loading">Loading…</p>`}
    ${data && draw(data)}
  `;
}

// Each row's first cell is its heading. A wide table scrolls by itself, and the page does not.
export function Table({ label, headings, rows }) {
  const drawRow = ([heading, ...cells]) => html`
    <tr>
      <th scope="row">${heading}</th>
      ${cells.map((cell) => html`<td>${cell}</td>`)}
    </tr>
  `;
  return html`
    <div class="table">
      <table aria-label=${label}>
        <thead>
          <tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr>
        </thead>
        <tbody>${rows.map(drawRow)}</tbody>
      </table>
    </div>
  `;
}
