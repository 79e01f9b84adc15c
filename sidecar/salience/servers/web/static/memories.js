import { call, items } from "./api.js";
import { badge, button, card, code, counted, form, h, hint, input, muted, projectChoice, projectName } from "./dom.js";

const PAGE = 25;
let filter = { containing: "", project: "", offset: 0 };

function memoryRow(memory, redraw) {
  // Read again first: `remember` replaces the whole memory, which another process may have changed.
  const togglePin = async () => {
    const [current] = await items("list_memories", { ids: [memory.id] });
    if (current) await call("remember", { memories: [{ ...current, pinned: !memory.pinned }] });
    await redraw();
  };
  const forget = async () => {
    if (!confirm(`Forget this for good?\n\n${memory.text.slice(0, 300)}`)) return;
    await call("forget", { ids: [memory.id] });
    await redraw();
  };
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("p", { class: "text" }, memory.text),
      h(
        "p",
        { class: "meta" },
        muted(memory.created_at.slice(0, 10)),
        memory.project && badge(projectName(memory.project)),
        memory.entity && badge(memory.entity),
        memory.kind === "constraint" && badge("constraint", "good"),
        memory.simulated && badge("simulated", "warn"),
        memory.superseded && badge("superseded", "warn"),
      ),
    ),
    h(
      "div",
      { class: "actions" },
      button("Pin", togglePin, { class: "good", "aria-pressed": String(memory.pinned) }),
      button("Forget", forget, { class: "bad" }),
    ),
  );
}

export async function memories(status, redraw) {
  const [page, projects] = await Promise.all([
    call("list_memories", { ...filter, project: filter.project || null, limit: PAGE }),
    items("list_projects"),
  ]);
  const refilter = (changes) => {
    filter = { ...filter, offset: 0, ...changes };
    return redraw();
  };
  const add = async ({ text }) => {
    await call("remember", { memories: [{ text, project: filter.project }] });
    await refilter({ containing: "" });
  };
  return [
    card(
      "Remember",
      form(
        add,
        input("text", "A fact that your agent should know", { required: true }),
        h("button", { class: "primary" }, "Remember"),
      ),
      !status.memories && hint("Or bring the notes that you have: ", code("salience import CLAUDE.md")),
    ),
    card(
      counted(page.total, "memory", "memories"),
      form(
        refilter,
        input("containing", "Search", { type: "search", value: filter.containing }),
        projectChoice(projects, filter.project),
        h("button", {}, "Search"),
      ),
      h(
        "ul",
        { class: "rows" },
        page.items.map((memory) => memoryRow(memory, redraw)),
      ),
      h(
        "div",
        { class: "actions" },
        filter.offset > 0 && button("Newer", () => refilter({ offset: filter.offset - PAGE })),
        filter.offset + PAGE < page.total && button("Older", () => refilter({ offset: filter.offset + PAGE })),
      ),
    ),
  ];
}
