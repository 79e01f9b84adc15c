// What `usage` counted.

import { counted, number } from "../lib/format.js";
import { html } from "../lib/html.js";
import { DayChart } from "./charts.js";
import { Card, Empty, Table } from "./layout.js";
import { ProjectLink } from "./projects.js";

const SERIES = [
  { name: "injections", label: "Injected", tone: "neutral" },
  { name: "used", label: "Used", tone: "accent" },
];

function Figure({ name, value, children }) {
  return html`
    <div>
      <dt>${name}</dt>
      <dd class="value">${number(value)}</dd>
      <dd><small>${children}</small></dd>
    </div>
  `;
}

export function Usage({ usage, tools }) {
  const sessions = counted(usage.sessions, "session");
  const about = `At ${counted(usage.moments, "moment")} in ${sessions}. A moment is a prompt, an action or a start.`;
  const allNotes = `All notes, once a session, would be about ${number(usage.all_notes_tokens)}`;
  return html`
    <${Card} title="What your agent was given" about=${about} tools=${tools}>
      <dl class="figures">
        <${Figure} name="Injected" value=${usage.injections}>Notes and passages put into its context<//>
        <${Figure} name="Used" value=${usage.used}>Marked useful, or seen in what it said or did<//>
        <${Figure} name="Misleading" value=${usage.harmful}>Marked so by you or by the agent<//>
        <${Figure} name="Held" value=${usage.holds}>Actions stopped until it had read a note<//>
        <${Figure} name="Tokens" value=${usage.tokens}>${usage.all_notes_tokens ? allNotes : "What that cost"}<//>
      </dl>
    <//>
  `;
}

export function UsageOverTime({ days }) {
  const hasAny = days.some((day) => day.injections || day.used);
  return html`
    <${Card} title="Over time" about="Some use leaves no trace, and goes uncounted.">
      ${hasAny && html`<${DayChart} label="Notes" rows=${days} series=${SERIES} />`}
      ${!hasAny && html`<${Empty}>No injection was counted in this period.<//>`}
    <//>
  `;
}

export function UsageByProject({ projects }) {
  if (!projects.length) return null;
  const row = ({ project, sessions, injections, used, tokens }) => [
    html`<${ProjectLink} project=${project} />`,
    ...[sessions, injections, used, tokens].map(number),
  ];
  const headings = ["Project", "Sessions", "Injected", "Used", "Tokens"];
  return html`<${Card} title="Use by project"><${Table} headings=${headings} rows=${projects.map(row)} /><//>`;
}
