// The page of one run.
import { call, configPath } from "./api.js";
import { chart, rates } from "./chart.js";
import { badge, make, show } from "./dom.js";
import { failures } from "./failures.js";
import { bytes, count, duration } from "./format.js";
import { pipeline } from "./pipeline.js";

/**
 * @param {any} run
 * @param {() => Promise<void>} refresh
 */
function controls(run, refresh) {
  const button = (/** @type {string} */ label, /** @type {string} */ action) =>
    make(
      "button",
      { click: () => call("POST", `run/${run.runId}/${action}`).then(refresh) },
      label,
    );
  if (run.done) return [];
  // In the first place, so that a double click on Cancel does not reach it.
  if (run.status === "stopping")
    return [button("Kill", "kill"), make("button", { disabled: true }, "Cancel")];
  return [
    run.status === "paused" ? button("Resume", "resume") : button("Pause", "pause"),
    button("Cancel", "cancel"),
  ];
}

/** @param {any} run */
function figures(run) {
  const seconds = run.report?.seconds ?? 0;
  const done = run.succeeded + run.failed + run.dropped;
  const rate = run.done ? done / (seconds || 1) : (rates(run.progress).pop()?.done ?? 0);
  const sync = run.report?.sync;
  return [
    ["Succeeded", count(run.succeeded)],
    ["Failed", count(run.failed)],
    ["Dropped", count(run.dropped)],
    ...(sync ? [["Deleted", count(sync.deleted)]] : []),
    ["A second", count(rate)],
    ["Time", duration(seconds)],
    ["Peak memory", bytes(run.report?.process.peakBytes ?? 0)],
  ].map(([label, value]) =>
    make(
      label === "Failed" && run.failed ? "div.bad" : "div",
      {},
      make("dt", {}, label),
      make("dd", {}, value),
    ),
  );
}

/** @param {string} id */
export function runPage(id) {
  const title = make("h1");
  const buttons = make("div.buttons");
  const error = make("div");
  const numbers = make("dl.figures");
  const throughput = make("div.chart");
  const connectors = make("div");
  const causes = failures(encodeURIComponent(id));
  let isDone = false;

  async function refresh() {
    if (isDone) return;
    const run = await call("GET", `run/${encodeURIComponent(id)}`);
    const report = run.report;
    const why = report ? report.error : run.runResult?.message;
    isDone = run.done;
    show(
      title,
      make("a", { href: `#${configPath(run.configId)}` }, run.configId),
      badge(run.status),
      make("small", {}, run.runId),
    );
    show(buttons, controls(run, refresh));
    show(error, why && make("pre.error", {}, why));
    show(numbers, figures(run));
    show(throughput, chart(run.progress, throughput.clientWidth));
    show(
      connectors,
      report?.connectors.map((/** @type {any} */ connector) => pipeline(connector, report.backend)),
    );
    if (report) causes.update(report);
  }

  const element = make(
    "article",
    {},
    make("header", {}, title, buttons),
    error,
    numbers,
    make("section", {}, make("h2", {}, "Documents a second"), throughput),
    connectors,
    causes.element,
  );
  return { element, refresh };
}
