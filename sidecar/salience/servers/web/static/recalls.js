import { call, items } from "./api.js";
import { signalBars } from "./charts.js";
import { badge, button, card, form, h, hint, input, muted, percent, projectChoice, projectName, when } from "./dom.js";

const REASONS = {
  gate: "too little evidence",
  limit: "past the limit",
  cooldown: "cooling down",
  budget: "over the budget",
};
let tried = {};

// A feedback replaces the last, so each click sends all of the recall's labels.
function verdictButtons(recall, id, redraw) {
  const toggle = (field) => async () => {
    const labels = {
      useful: recall.useful.filter((other) => other !== id),
      harmful: recall.harmful.filter((other) => other !== id),
    };
    if (!recall[field].includes(id)) labels[field].push(id);
    await call("feedback", { recall_id: recall.recall_id, ...labels });
    await redraw();
  };
  return h(
    "div",
    { class: "actions" },
    button("Useful", toggle("useful"), { class: "good", "aria-pressed": String(recall.useful.includes(id)) }),
    button("Harmful", toggle("harmful"), { class: "bad", "aria-pressed": String(recall.harmful.includes(id)) }),
  );
}

function recallCard(recall, texts, redraw, isNewest) {
  const row = (id, ...details) =>
    h("li", {}, h("div", {}, h("p", { class: "text" }, texts.get(id)), details), verdictButtons(recall, id, redraw));
  const shown = recall.memories.map(({ id, score, why }) =>
    row(
      id,
      recall.used.includes(id) && badge("the reply drew on it", "good"),
      h("details", { open: isNewest }, h("summary", {}, `Score ${score.toFixed(2)}`), signalBars(why)),
    ),
  );
  const dropped = recall.dropped.map(({ id, reason, confidence }) =>
    row(id, badge(REASONS[reason] + (reason === "gate" && confidence != null ? `: ${percent(confidence)}` : ""))),
  );
  return card(
    null,
    h("h2", { class: "text query" }, recall.query ?? "The start of a session"),
    h("p", { class: "meta" }, muted(when(recall.created_at)), recall.project && badge(projectName(recall.project))),
    shown.length ? h("ul", { class: "rows" }, shown) : hint("Nothing was injected."),
    dropped.length > 0 &&
      h(
        "details",
        { open: isNewest && !shown.length },
        h("summary", {}, `${dropped.length} left out`),
        h("ul", { class: "rows" }, dropped),
      ),
  );
}

export async function recalls(status, redraw) {
  const [recent, projects] = await Promise.all([items("list_recalls", { limit: 20 }), items("list_projects")]);
  const ids = [
    ...new Set(recent.flatMap((recall) => [...recall.memories, ...recall.dropped].map(({ id }) => id))),
  ].slice(0, 10000);
  const texts = new Map((await items("list_memories", { ids, limit: ids.length })).map(({ id, text }) => [id, text]));
  const tryPrompt = async (fields) => {
    tried = fields;
    await call("recall", { query: fields.query, project: fields.project || null, gate: "gate" in fields });
    await redraw();
  };
  return [
    card(
      "Try a prompt",
      form(
        tryPrompt,
        input("query", "What would you ask your agent?", { required: true, value: tried.query }),
        projectChoice(projects, tried.project),
        h(
          "label",
          {},
          h("input", { type: "checkbox", name: "gate", checked: !tried.query || "gate" in tried }),
          "Gate",
        ),
        h("button", { class: "primary" }, "Recall"),
      ),
      !recent.length && hint(status.memories ? "Recalls appear here, yours and your agent's." : "Add a memory first."),
    ),
    ...recent.map((recall, at) => recallCard(recall, texts, redraw, at === 0)),
  ];
}
