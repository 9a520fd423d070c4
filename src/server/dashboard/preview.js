// A config's first documents, through each stage.
import { make } from "./dom.js";

/** @type {Record<string, string>} */
const SIGNS = { added: "+", changed: "~", removed: "−", kept: "" };

/** @param {any} field */
function fieldRow(field) {
  return make(
    `tr.${field.change}`,
    { title: field.change },
    make("td", {}, SIGNS[field.change]),
    make("th", {}, field.name),
    make("td", {}, field.json),
  );
}

/** @param {any} step */
function stepView(step) {
  /** @type {Record<string, string>} */
  const remarks = {
    processed: step.fields.length ? "" : "No change.",
    bypassed: "Its conditions do not hold.",
    failed: step.text,
    indexed: `It would be ${step.text}.`,
  };
  /** @type {Record<string, string>} */
  const titles = {
    published: "As read",
    emitted: `Emitted by ${step.stage}`,
    failed: "Failed",
    dropped: "Dropped",
    indexed: "Result",
  };
  return make(
    `li.${step.step}`,
    {},
    make(
      "div",
      {},
      make("strong", {}, titles[step.step] ?? step.stage),
      make("small", {}, step.class),
    ),
    make(
      "div",
      {},
      remarks[step.step] && make("p.note", {}, remarks[step.step]),
      make("table", {}, step.fields.map(fieldRow)),
    ),
  );
}

/**
 * The steps of a parent and its children come mixed, and ids may repeat.
 * @param {any[]} steps
 */
function byDocument(steps) {
  /** @type {any[][]} */
  const documents = [];
  /** @type {Map<string, any[]>} */
  const latest = new Map();
  for (const step of steps) {
    const isNew = step.step === "published" || step.step === "emitted" || step.id === undefined;
    const own = (!isNew && latest.get(step.id)) || [];
    if (!own.length) documents.push(own);
    latest.set(step.id, own);
    own.push(step);
  }
  return documents;
}

/** @param {any} preview */
export function previewView(preview) {
  const documents = byDocument(preview.steps).map((steps, index) =>
    make(
      "details.document",
      { open: index === 0 },
      make(
        "summary",
        {},
        steps[0].step === "emitted" ? "Child " : "Document ",
        make("b", {}, steps[0].id),
      ),
      make("ol.steps", {}, steps.map(stepView)),
    ),
  );
  return make(
    "section",
    {},
    make("h2", {}, "Preview", make("small", {}, "Nothing is indexed.")),
    preview.error && make("pre.error", {}, preview.error),
    documents,
    !preview.error && !documents.length && make("p.note", {}, "The source has no documents."),
  );
}
