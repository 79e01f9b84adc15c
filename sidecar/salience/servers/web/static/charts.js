import { h, percent, signed, svg, when } from "./dom.js";

const WIDTH = 1000,
  HEIGHT = 230,
  LEFT = 34,
  TOP = 10,
  BOTTOM = 26;

const smoothed = (values, window) =>
  values.map((_, at) => {
    const recent = values.slice(Math.max(0, at - window + 1), at + 1);
    return recent.reduce((sum, value) => sum + value) / recent.length;
  });

// NDCG@10 of the learned and the unlearned ranking, over comparisons that run oldest first.
export function learningCurve(comparisons) {
  const window = Math.max(5, Math.round(comparisons.length / 6));
  const x = (at) => LEFT + (at / Math.max(1, comparisons.length - 1)) * (WIDTH - LEFT - 8);
  const y = (value) => TOP + (1 - Math.min(1, Math.max(0, value))) * (HEIGHT - TOP - BOTTOM);
  const points = (field) =>
    smoothed(
      comparisons.map((row) => row[field]),
      window,
    ).map((v, at) => `${x(at)},${y(v)}`);
  const [learned, unlearned] = [points("predictor_ndcg"), points("baseline_ndcg")];
  return [
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart", role: "img", "aria-label": "NDCG@10 over time" },
      [0, 0.25, 0.5, 0.75, 1].map((level) => [
        svg("line", { x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level), class: "grid" }),
        svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, String(level)),
      ]),
      svg("polygon", { points: [...learned, ...unlearned.toReversed()].join(" "), class: "gap" }),
      svg("polyline", { points: [unlearned[0], ...unlearned].join(" "), class: "unlearned" }),
      svg("polyline", { points: [learned[0], ...learned].join(" "), class: "learned" }),
      svg("text", { x: LEFT, y: HEIGHT - 4 }, when(comparisons[0].created_at)),
      svg("text", { x: WIDTH, y: HEIGHT - 4, "text-anchor": "end" }, when(comparisons.at(-1).created_at)),
    ),
    h(
      "p",
      { class: "legend" },
      h("span", { class: "key learned" }, "learned"),
      h("span", { class: "key unlearned" }, "with no feedback"),
      h("span", { class: "muted" }, `NDCG@10, mean of the last ${window}`),
    ),
  ];
}

export const meter = (share) =>
  h(
    "span",
    { class: "meter" },
    h("span", { class: "track" }, h("i", { style: { width: percent(share) } })),
    percent(share),
  );

export const weightBar = (weights) =>
  h(
    "div",
    { class: "weights" },
    Object.entries(weights).map(([name, weight]) =>
      h(
        "span",
        { class: name, style: { flexGrow: weight }, title: `${name} ${percent(weight)}` },
        `${name} ${percent(weight)}`,
      ),
    ),
  );

// Each signal's part in a score, the largest first.
export function signalBars(why) {
  const parts = Object.entries(why).filter(([, part]) => Math.abs(part) >= 0.005);
  parts.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const largest = Math.max(1, ...parts.map(([, part]) => Math.abs(part)));
  return h(
    "dl",
    { class: "signals" },
    parts.map(([name, part]) =>
      h(
        "div",
        {},
        h("dt", {}, name.replaceAll("_", " ")),
        h(
          "dd",
          { class: "track" },
          h("i", { class: part < 0 && "against", style: { width: percent(Math.abs(part) / largest) } }),
        ),
        h("dd", {}, signed(part)),
      ),
    ),
  );
}
