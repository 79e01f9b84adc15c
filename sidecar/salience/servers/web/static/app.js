import { call } from "./api.js";
import { card, counted, h, hint } from "./dom.js";
import { knowledge } from "./knowledge.js";
import { learning } from "./learning.js";
import { memories } from "./memories.js";
import { recalls } from "./recalls.js";

// A page is an async function of the status, and of a function that draws it again.
const pages = { learning, recalls, memories, knowledge };
let latest = 0;

async function draw() {
  const name = Object.keys(pages).find((page) => location.hash === `#${page}`) ?? "learning";
  const turn = ++latest;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  let content;
  try {
    const status = await call("status");
    const store = document.getElementById("store");
    store.textContent = `${counted(status.memories, "memory", "memories")} · v${status.version}`;
    store.title = status.store;
    const warnings = status.warnings.map((warning) => h("p", { class: "notice warn" }, warning));
    content = [...warnings, ...(await pages[name](status, draw))];
  } catch (error) {
    content = [card("Nothing can be shown", hint(error.message))];
  }
  if (turn === latest) document.getElementById("page").replaceChildren(...content.filter(Boolean));
}

addEventListener("hashchange", () => {
  document.getElementById("notices").replaceChildren();
  draw();
});
draw();
