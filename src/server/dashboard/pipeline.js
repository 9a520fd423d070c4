// A connector's way to the backend: each stage's share of the time, and the queues between.
import { badge, bar, make } from "./dom.js";
import { bytes, count, duration, percent } from "./format.js";

/**
 * @param {string} kind
 * @param {boolean} isBottleneck
 * @param {string} name
 * @param {string} className
 * @param {...import('./dom.js').Child} rows
 */
function box(kind, isBottleneck, name, className, ...rows) {
  return make(
    `li.${kind}${isBottleneck ? ".bottleneck" : ""}`,
    {},
    make("strong", { title: name }, name),
    make("small", { title: className }, className),
    ...rows,
  );
}

/**
 * @param {any} stage
 * @param {number} allSeconds
 * @param {boolean} isBottleneck
 */
function stageBox(stage, allSeconds, isBottleneck) {
  const share = allSeconds ? stage.seconds / allSeconds : 0;
  return box(
    "stage",
    isBottleneck,
    stage.name,
    stage.class,
    make("div.share", { title: "Its share of the stages' time" }, bar(share), percent(share)),
    make(
      "small",
      {},
      stage.documents ? `${duration(stage.seconds / stage.documents)} each` : "no documents",
    ),
    stage.children > 0 && make("small", {}, `${count(stage.children)} children`),
    stage.errors > 0 && make("small.bad", {}, `${count(stage.errors)} failed`),
  );
}

/** @param {any} queue */
function queueRow(queue) {
  return make(
    "li",
    {},
    make("span", {}, `Queue ${queue.name}`),
    bar(queue.fill),
    make("small", {}, `${count(queue.items)} waiting, ${bytes(queue.bytes)}`),
  );
}

/** @param {any} bottleneck */
function verdict(bottleneck) {
  /** @type {Record<string, string>} */
  const names = {
    source: "the source",
    parsing: "parsing the source's records",
    stage: bottleneck.stage,
    backend: "the backend",
  };
  return make(
    "span.verdict",
    {},
    `Bottleneck: ${names[bottleneck.kind]}, ${percent(bottleneck.share)} of the time`,
  );
}

/**
 * @param {any} connector
 * @param {any} backend
 */
export function pipeline(connector, backend) {
  /** @type {any[]} */
  const stages = connector.stages;
  const allSeconds = stages.reduce((sum, stage) => sum + stage.seconds, 0);
  const { kind, stage: slowest } = connector.bottleneck ?? {};
  const boxes = [
    box(
      "end",
      kind === "source" || kind === "parsing",
      connector.name,
      connector.class,
      make("div", {}, `${count(connector.published)} read`),
    ),
    ...stages.map((stage) => stageBox(stage, allSeconds, stage.name === slowest)),
    connector.pipeline !== undefined &&
      box(
        "end",
        kind === "backend",
        "backend",
        backend.class,
        make("div", {}, `${count(connector.succeeded)} stored`),
        backend.requests > 0 &&
          make("small", {}, `${duration(backend.seconds / backend.requests)} a batch`),
        backend.retries > 0 && make("small.bad", {}, `${count(backend.retries)} retries`),
      ),
  ];
  return make(
    "section",
    {},
    make(
      "h2",
      {},
      connector.name,
      badge(connector.state),
      connector.bottleneck && verdict(connector.bottleneck),
    ),
    make("ol.pipeline", {}, boxes),
    connector.state === "running" && make("ul.queues", {}, connector.queues.map(queueRow)),
  );
}
