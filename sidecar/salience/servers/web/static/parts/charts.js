// Bars. A series is { name, label, tone }, and `name` is the field of a row that it draws.

import { day, number, percent } from "../lib/format.js";
import { html } from "../lib/html.js";
import { Disclosure, Table } from "./layout.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const MOST_COLUMNS = 45;

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

// Days with nothing keep their place, and a long span takes several days a column.
function columnsOf(rows, series) {
  const firstMs = Date.parse(rows[0].day);
  const dayOf = (row) => (Date.parse(row.day) - firstMs) / DAY_MS;
  const dayCount = dayOf(rows.at(-1)) + 1;
  const daysEach = Math.ceil(dayCount / MOST_COLUMNS);
  const columns = Array.from({ length: Math.ceil(dayCount / daysEach) }, (_, at) => {
    const own = rows.filter((row) => Math.floor(dayOf(row) / daysEach) === at);
    const values = series.map(({ name }) => sum(own.map((row) => row[name])));
    return { start: day(firstMs + at * daysEach * DAY_MS), values };
  });
  return { columns, daysEach };
}

function Column({ start, values, series, highest }) {
  const title = series.map(({ label }, at) => `${label}: ${number(values[at])}`).join(", ");

  function bar(value, at) {
    const height = `${(100 * value) / highest}%`;
    return value > 0 && html`<i class=${series[at].tone} style=${{ height }} />`;
  }

  return html`<div class="column" title="${start}. ${title}">${values.map(bar)}</div>`;
}

// `rows` each have a `day`, and run oldest first. Unless it is stacked, a column's bars stand side by side.
export function DayChart({ label, rows, series, isStacked }) {
  if (!rows.length) return null;
  const { columns, daysEach } = columnsOf(rows, series);
  const heights = columns.flatMap(({ values }) => (isStacked ? sum(values) : values));
  const highest = Math.max(...heights);
  const span = daysEach === 1 ? "a day" : `in ${daysEach} days`;
  const tableRows = columns.map(({ start, values }) => [start, ...values.map(number)]);
  return html`
    <figure class="chart">
      <figcaption>
        <span>${label}, up to ${number(highest)} ${span}</span>
        <span class="legend">${series.map((each) => html`<span class="key ${each.tone}">${each.label}</span>`)}</span>
      </figcaption>
      <div class="plot ${isStacked ? "stacked" : ""}" role="img" aria-label="${label} over time">
        ${columns.map((column) => html`<${Column} ...${column} series=${series} highest=${highest} />`)}
      </div>
      <p class="axis">
        <span>${day(rows[0].day)}</span>
        ${rows.length > 1 && html`<span>${day(rows.at(-1).day)}</span>`}
      </p>
      <${Disclosure} summary="As a table">
        <${Table} label=${label} headings=${["From", ...series.map((each) => each.label)]} rows=${tableRows} />
      <//>
    </figure>
  `;
}

// One bar, of parts { tone, share }. It repeats numbers that stand beside it, so screen readers skip it.
export function Shares({ parts }) {
  const bar = ({ tone, share }) => html`<i class=${tone} style=${{ width: percent(share) }} />`;
  return html`<div class="shares" aria-hidden="true">${parts.map(bar)}</div>`;
}
