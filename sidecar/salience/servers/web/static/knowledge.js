import { call, items } from "./api.js";
import { badge, button, card, code, counted, form, h, hint, input, muted, notify } from "./dom.js";

function sourceRow(source, redraw) {
  const acting = (method, params) => async () => {
    await call(method, { name: source.name, ...params });
    await redraw();
  };
  const remove = () => confirm(`Remove the index of ${source.name}? Its files stay.`) && acting("remove_source")();
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("h3", {}, source.name, " ", muted(source.path)),
      h(
        "p",
        { class: "meta" },
        muted(`${counted(source.files, "file")}, ${counted(source.chunks, "chunk")}`),
        source.layer === "core" && badge("core", "good"),
        source.domain && badge(source.domain),
        source.stale && badge("changed on disk", "warn"),
        !source.enabled && badge("off", "warn"),
      ),
    ),
    h(
      "div",
      { class: "actions" },
      button(source.enabled ? "Turn off" : "Turn on", acting("set_source", { enabled: !source.enabled })),
      button("Reindex", acting("reindex")),
      button("Remove", remove, { class: "bad" }),
    ),
  );
}

export async function knowledge(status, redraw) {
  const sources = await items("list_sources");
  const add = async ({ path, domain, core }) => {
    const { skipped } = await call("add_source", { path, domain, layer: core ? "core" : "local" });
    for (const file of skipped.slice(0, 5)) notify(`Skipped ${file.path}, which ${file.reason}.`, "warn");
    if (skipped.length > 5) notify(`Skipped ${skipped.length - 5} more.`, "warn");
    await redraw();
  };
  return [
    card(
      "Add a source",
      form(
        add,
        input("path", "The path of a file or a folder", { required: true }),
        input("domain", "Domain (optional)", { class: "short" }),
        h(
          "label",
          { title: "Injected whole into every context" },
          h("input", { type: "checkbox", name: "core" }),
          "Core",
        ),
        h("button", { class: "primary" }, "Index"),
      ),
    ),
    card(
      counted(sources.length, "source"),
      sources.length
        ? h(
            "ul",
            { class: "rows" },
            sources.map((source) => sourceRow(source, redraw)),
          )
        : hint("Add your project's documents above, or run ", code("salience index docs")),
    ),
    card(
      status.hub ? "A hub is on" : "No hub is on",
      status.hub
        ? hint(
            "Searches also ask ",
            code(status.hub),
            ". It is sent a vector and never text, though a vector still tells something of its text.",
          )
        : hint("Nothing leaves this machine. To ask a team's hub as well, start with ", code("--hub URL"), "."),
    ),
  ];
}
