// "What did my agent get?": sessions, and the chosen one as a timeline of moments.

import { useEffect } from "preact/hooks";
import { linkTo, linkWith, pageNumber, setFilters } from "../lib/address.js";
import { call } from "../lib/api.js";
import { counted, dateAndTime, number, shortened } from "../lib/format.js";
import { useCall, useLoaded } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { notesById } from "../lib/notes.js";
import { Checkbox, pageParams, Pager, SearchBox } from "../parts/controls.js";
import { Card, Empty, Loaded } from "../parts/layout.js";
import { Moment } from "../parts/moment.js";
import { ProjectBadge } from "../parts/projects.js";

const SESSIONS_A_PAGE = 10;
const MOMENTS_A_PAGE = 20;

export function Sessions({ address }) {
  const filters = { project: address.project, containing: address.search, spoke: "spoke" in address };
  const page = pageNumber(address.page);
  const sessions = useCall("list_sessions", { ...filters, ...pageParams(page, SESSIONS_A_PAGE) });
  const refilter = (changes) => setFilters({ ...changes, page: null, session: null, moments: null });

  // The choice goes into the address, so that a session that starts meanwhile does not take its place.
  useEffect(() => {
    const latest = sessions.isCurrent && sessions.data?.items[0];
    if (latest && address.session === undefined) setFilters({ session: latest.session_id });
  }, [sessions.data, sessions.isCurrent, address.session]);

  function draw({ items, total }) {
    if (!total) return html`<${NoSessions} isFiltered=${Boolean(filters.containing) || filters.spoke} />`;
    const link = (session) => html`
      <${SessionLink}
        key=${session.session_id}
        session=${session}
        isCurrent=${session.session_id === address.session}
      />
    `;
    const timeline = html`
      <${Timeline}
        key=${address.session}
        sessionId=${address.session}
        filters=${filters}
        page=${pageNumber(address.moments)}
      />
    `;
    return html`
      <div class="sessions">
        <${Card} title=${counted(total, "session")}>
          <ul class="session-list">${items.map(link)}</ul>
          <${Pager} label="sessions" page=${page} size=${SESSIONS_A_PAGE} total=${total} />
        <//>
        ${address.session !== undefined && timeline}
      </div>
    `;
  }

  return html`
    <div class="toolbar" role="search">
      <${SearchBox}
        label="Search prompts, commands and files"
        value=${address.search}
        onSearch=${(text) => refilter({ search: text || null })}
      />
      <${Checkbox} checked=${filters.spoke} onChange=${(isOn) => refilter({ spoke: isOn ? "only" : null })}>
        Only where something was injected
      <//>
    </div>
    <${Loaded} state=${sessions}>${draw}<//>
  `;
}

function NoSessions({ isFiltered }) {
  if (isFiltered) return html`<${Empty}>No moment in the log matches.<//>`;
  return html`
    <${Card} title="No sessions yet">
      <p>
        Each prompt, command and edit of your agent will appear here, with the notes that it got. Connect one
        with <code>salience setup --write</code>, or <a href=${linkTo("try")}>try a prompt</a> first.
      </p>
    <//>
  `;
}

function SessionLink({ session, isCurrent }) {
  const title = session.session_id ? (session.first_query ?? "A session without prompts") : "Outside any session";
  return html`
    <li>
      <a href=${linkWith({ session: session.session_id, moments: null })} aria-current=${isCurrent ? "true" : null}>
        <span class="title">${shortened(title, 100)}</span>
        <span class="meta">
          <span>${dateAndTime(session.last_at)}</span>
          ${session.project && html`<${ProjectBadge} project=${session.project} />`}
        </span>
        <small>Got notes at ${number(session.spoke)} of ${counted(session.moments, "moment")}</small>
      </a>
    </li>
  `;
}

async function loadMoments(params) {
  const { items, total } = await call("list_recalls", params);
  const ids = items.flatMap((recall) => recall.memories.map((each) => each.id));
  const marked = items.flatMap((recall) => [...recall.useful, ...recall.harmful]);
  return { recalls: items, total, notes: await notesById([...ids, ...marked]) };
}

function Timeline({ sessionId, filters, page }) {
  const params = { ...filters, session_id: sessionId, ...pageParams(page, MOMENTS_A_PAGE) };
  const moments = useLoaded(() => loadMoments(params), params);
  const which = sessionId ? `Session ${sessionId}` : "Recalls that named no session, such as the command line's";

  const draw = ({ recalls, total, notes }) => html`
    ${!total && html`<${Empty}>No moment of this session is in the log.<//>`}
    <ol class="timeline">
      ${recalls.map((recall) => html`<${Moment} key=${recall.recall_id} recall=${recall} notes=${notes} />`)}
    </ol>
    <${Pager}
      label="moments"
      page=${page}
      size=${MOMENTS_A_PAGE}
      total=${total}
      onTurn=${(to) => setFilters({ moments: to })}
    />
  `;

  return html`
    <${Card} title="Timeline" about="${which}, newest first.">
      <${Loaded} state=${moments}>${draw}<//>
    <//>
  `;
}
