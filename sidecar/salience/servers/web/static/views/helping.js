// "Is it helping?": what was injected and used, and what feedback has changed.

import { linkTo, setFilters } from "../lib/address.js";
import { call } from "../lib/api.js";
import { useLoaded } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { Choice } from "../parts/controls.js";
import { Card, Loaded } from "../parts/layout.js";
import { Learning, LearningByProject } from "../parts/learning.js";
import { Training } from "../parts/training.js";
import { Usage, UsageByProject, UsageOverTime } from "../parts/usage.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const PERIODS = [
  [undefined, "All time"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
];

// Today is one of the days.
function firstOfLast(days) {
  const first = new Date(Date.now() - (days - 1) * DAY_MS);
  return first.toISOString().slice(0, "YYYY-MM-DD".length);
}

async function loadReports(scope) {
  const [usage, report] = await Promise.all([call("usage", { ...scope, limit: 0 }), call("learning_report", scope)]);
  return { usage, report };
}

export function Helping({ address, status }) {
  const days = PERIODS.some(([each]) => each === address.days) ? address.days : undefined;
  const scope = { project: address.project, since: days && firstOfLast(days) };
  const reports = useLoaded(() => loadReports(scope), scope);
  const choosePeriod = (chosen) => setFilters({ days: chosen });
  const period = html`<${Choice} label="Period" options=${PERIODS} value=${days} onChange=${choosePeriod} />`;

  function draw({ usage, report }) {
    const isUnfiltered = scope.project === undefined && !days;
    const isUnused = isUnfiltered && !usage.moments && !report.days.length && !report.overall.feedbacks;
    if (isUnused) return html`<${Welcome} hasNotes=${status.memories > 0} />`;
    return html`
      <${Usage} usage=${usage} tools=${period} />
      <div class="halves">
        <${UsageOverTime} days=${usage.days} />
        <${Learning} report=${report} />
        <${UsageByProject} projects=${usage.projects} />
        <${LearningByProject} projects=${report.projects} />
      </div>
      <${Training} project=${address.project} entities=${report.entities} />
    `;
  }

  return html`<${Loaded} state=${reports}>${draw}<//>`;
}

function Welcome({ hasNotes }) {
  return html`
    <${Card} title=${hasNotes ? "No agent has asked yet" : "Nothing is stored yet"}>
      <p>
        Salience gives your coding agent the few notes that bear on each prompt, command and edit. This page shows
        what it gave and whether that helped, and lets you put a miss right.
      </p>
      <ol class="steps">
        <li>
          Give it notes: run <code>salience init</code> in a repository, or <a href=${linkTo("notes")}>write one</a>.
        </li>
        <li><a href=${linkTo("try")}>Try a prompt</a>, to see what would come.</li>
        <li>Connect your agent with <code>salience setup --write</code>, and work as usual.</li>
      </ol>
    <//>
  `;
}
