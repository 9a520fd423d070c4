// The page of one config, and the page that adds one.
import { call, configPath } from "./api.js";
import { make, show } from "./dom.js";
import { previewView } from "./preview.js";

const EXAMPLE = `connectors: [{ class: SequenceConnector, numDocs: 1000000 }]
stages: [{ class: AddRandomInt, fieldName: score }]
indexer.type: Nop
`;

/** @param {string} id */
export function configPage(id) {
  const preview = make("div");
  const text = make("pre");

  async function start() {
    const run = await call("POST", "run", JSON.stringify({ configId: id }));
    location.hash = `run/${run.runId}`;
  }
  async function showPreview() {
    show(preview, make("p.note", {}, "Reading the first documents…"));
    show(preview, previewView(await call("POST", `${configPath(id)}/preview`)));
  }
  async function remove() {
    if (!confirm(`Remove ${id} from the server?`)) return;
    await call("DELETE", configPath(id));
    location.hash = "";
  }
  async function refresh() {
    if (!text.textContent) show(text, JSON.stringify(await call("GET", configPath(id)), null, 2));
  }

  const buttons = make(
    "div.buttons",
    {},
    make("button.main", { click: start }, "Run"),
    make("button", { click: showPreview }, "Preview"),
    make("button", { click: remove }, "Remove"),
  );
  const element = make(
    "article",
    {},
    make("header", {}, make("h1", {}, id), buttons),
    preview,
    make("section", {}, make("h2", {}, "Settings", make("small", {}, "Secrets are masked.")), text),
  );
  return { element, refresh };
}

export function newConfigPage() {
  const editor = /** @type {HTMLTextAreaElement} */ (
    make("textarea", { rows: 18, spellcheck: "false", "aria-label": "Config" }, EXAMPLE)
  );

  async function save() {
    const { configId } = await call("POST", "config", editor.value, "application/hocon");
    location.hash = configPath(configId);
  }

  const element = make(
    "article",
    {},
    make(
      "header",
      {},
      make("h1", {}, "Add a config"),
      make("button.main", { click: save }, "Save"),
    ),
    make(
      "section",
      {},
      make("h2", {}, "HOCON or JSON", make("small", {}, "Paths start at the server's folder.")),
      editor,
    ),
  );
  return { element, refresh: async () => {} };
}
