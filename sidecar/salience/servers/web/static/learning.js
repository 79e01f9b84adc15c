import { call, items } from "./api.js";
import { learningCurve, meter, weightBar } from "./charts.js";
import { card, code, counted, h, hint, muted, percent, projectName, signed, table, when } from "./dom.js";

const ROWS = 8;

const firstSteps = () =>
  card(
    "Nothing is stored yet",
    h(
      "ol",
      { class: "steps" },
      h(
        "li",
        {},
        "Add a note under ",
        h("a", { href: "#memories" }, "Memories"),
        ", or bring yours: ",
        code("salience import CLAUDE.md"),
      ),
      h("li", {}, "Try a prompt under ", h("a", { href: "#recalls" }, "Recalls"), ", and mark what was useful."),
      h("li", {}, "Connect your agent: ", code("salience setup claude-code --write")),
    ),
  );

function verdict(comparisons, total) {
  const mean = (field) => comparisons.reduce((sum, row) => sum + row[field], 0) / comparisons.length;
  const share = (test) => percent(comparisons.filter(test).length / comparisons.length);
  const margin = mean("margin");
  const [title, tone] =
    comparisons.length < 10
      ? ["Too early to tell", ""]
      : margin > 0.01
        ? ["Learning is winning", "good"]
        : margin < -0.01
          ? ["Learning is losing", "bad"]
          : ["Learning is level with the baseline", ""];
  const figure = (value, label) => h("div", {}, h("strong", {}, value), muted(label));
  return card(
    null,
    h("h2", { class: `verdict ${tone}` }, title),
    h(
      "div",
      { class: "figures" },
      figure(signed(margin), "NDCG@10, against no feedback"),
      figure(
        share((row) => row.predictor_won),
        "better",
      ),
      figure(
        share((row) => row.margin < 0),
        "worse",
      ),
      figure(
        comparisons.length.toLocaleString(),
        total > comparisons.length ? `latest of ${total.toLocaleString()}` : "comparisons",
      ),
    ),
    learningCurve(comparisons.toReversed()),
    hint("Where a host marks only what it was shown, this flatters the learned ranking."),
  );
}

const tallies = (title, rows, name) =>
  card(
    title,
    rows.length
      ? table(
          ["", "Recalls", "Won", "Margin"],
          rows
            .slice(0, ROWS)
            .map((row) => [name(row), row.wins + row.losses, meter(row.win_rate), signed(row.avg_margin)]),
        )
      : hint("None yet."),
  );

async function projectWeights(projects) {
  const rows = projects.slice(0, 50).map(async ({ project }) => {
    const stats = await call("get_learning_stats", { project });
    return h(
      "div",
      { class: "project" },
      h("h3", {}, projectName(project), " ", muted(counted(stats.outcome_count, "outcome"))),
      weightBar({ temporal: stats.temporal_weight, causal: stats.causal_weight, frequency: stats.frequency_weight }),
      hint(stats.summary),
    );
  });
  return card(
    "What each project's predictions go by",
    rows.length ? await Promise.all(rows) : hint("No memory has a project yet."),
  );
}

const trainingRuns = (runs) =>
  card(
    "Training runs",
    runs.length
      ? table(
          ["When", "Version", "Samples", "Loss", "Canary"],
          runs.map((run) => [
            when(run.created_at),
            run.model_version,
            run.sample_count,
            run.loss.toFixed(2),
            run.canary_ndcg?.toFixed(2) ?? "–",
          ]),
        )
      : hint("Each feedback teaches at once. To retrain from the whole log: ", code("salience call train_from_db")),
  );

export async function learning(status) {
  const [page, byProject, byEntity, runs, projects] = await Promise.all([
    call("list_comparisons", { limit: 500 }),
    items("comparisons_by_project"),
    items("comparisons_by_entity"),
    items("list_training_runs", { limit: ROWS }),
    items("list_projects"),
  ]);
  if (!status.memories && !page.total && !runs.length) return [firstSteps()];
  return [
    page.total
      ? verdict(page.items, page.total)
      : card(
          "No feedback yet",
          hint(
            "Mark a memory useful under ",
            h("a", { href: "#recalls" }, "Recalls"),
            ", and this page shows whether learning wins.",
          ),
        ),
    h(
      "div",
      { class: "columns" },
      tallies("By project", byProject, (row) => projectName(row.project)),
      tallies("By entity", byEntity, (row) => row.entity_name),
      await projectWeights(projects),
      trainingRuns(runs),
    ),
  ];
}
