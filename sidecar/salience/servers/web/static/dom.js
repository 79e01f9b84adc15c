// Building the page. Strings become text nodes, never markup: a memory may hold HTML.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const card = (title, ...children) => h("section", { class: "card" }, title && h("h2", {}, title), children);
export const muted = (...children) => h("span", { class: "muted" }, children);
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
export const code = (text) => h("code", {}, text);
export const hint = (...children) => h("p", { class: "hint" }, children);

export const table = (headings, rows) =>
  h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((heading) => h("th", {}, heading)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          {},
          row.map((cell) => h("td", {}, cell)),
        ),
      ),
    ),
  );

export const percent = (share) => `${Math.round(100 * share)}%`;
export const signed = (value, digits = 2) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

// A project is usually a repository's path.
export const projectName = (project) => h("span", { title: project }, project.split("/").at(-1) || project);

export function notify(message, tone = "bad") {
  const notice = h("p", { class: `notice ${tone}`, title: "Dismiss", onclick: () => notice.remove() }, message);
  document.getElementById("notices").append(notice);
}

// A handler that disables its control while it runs, and shows its failure.
export const acting = (work) => async (event) => {
  event.preventDefault();
  const control = event.submitter ?? event.currentTarget;
  control.disabled = true;
  try {
    await work(event);
  } catch (error) {
    notify(error.message);
  } finally {
    control.disabled = false;
  }
};

export const button = (label, work, attributes = {}) =>
  h("button", { type: "button", onclick: acting(work), ...attributes }, label);

export const form = (submit, ...children) =>
  h("form", { onsubmit: acting((event) => submit(Object.fromEntries(new FormData(event.target)))) }, children);

export const input = (name, label, attributes = {}) =>
  h("input", { name, placeholder: label, "aria-label": label, autocomplete: "off", ...attributes });

export const projectChoice = (projects, chosen) =>
  h(
    "select",
    { name: "project", "aria-label": "Project" },
    h("option", { value: "" }, "All projects"),
    projects.map(({ project }) => h("option", { value: project, selected: project === chosen }, project)),
  );
