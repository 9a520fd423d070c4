// The lists of runs and configs, and the page that the address names.
import { call, configPath } from "./api.js";
import { configPage, newConfigPage } from "./config.js";
import { badge, make, show } from "./dom.js";
import { count } from "./format.js";
import { runPage } from "./run.js";

const PERIOD_MILLISECONDS = 1000;
const LISTED_RUNS = 50;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
let page = newConfigPage();
let hasLostTouch = false;

/** @param {string} message Empty for none. */
function complain(message) {
  byId("trouble").textContent = message;
  byId("trouble").hidden = !message;
}

/**
 * @param {string} hash
 * @param {...import('./dom.js').Child} content
 */
function item(hash, ...content) {
  return make(
    "li",
    {},
    make(
      "a",
      { href: `#${hash}`, "aria-current": location.hash === `#${hash}` && "page" },
      ...content,
    ),
  );
}

/** @param {any} run */
function runItem(run) {
  const time = new Date(1000 * run.startTime).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  return item(
    `run/${run.runId}`,
    make("span", {}, run.configId),
    badge(run.status),
    make("small", {}, `${time} · ${count(run.succeeded)} docs`),
  );
}

async function listRuns() {
  const runs = await call("GET", `run?limit=${LISTED_RUNS}`);
  show(byId("runs"), runs.length ? runs.map(runItem) : make("li.note", {}, "None yet."));
  return runs;
}

async function listConfigs() {
  const ids = Object.keys(await call("GET", "config"));
  show(
    byId("configs"),
    ids.length
      ? ids.map((id) => item(configPath(id), make("span", {}, id)))
      : make("li.note", {}, "None yet."),
  );
  return ids;
}

async function navigate() {
  complain("");
  const [runs, configs] = await Promise.all([listRuns(), listConfigs()]);
  const [kind, id] = location.hash.slice(1).split("/").map(decodeURIComponent);
  if (!kind && (runs.length || configs.length)) {
    location.replace(`#${runs.length ? `run/${runs[0].runId}` : configPath(configs[0])}`);
    return;
  }
  page = kind === "run" ? runPage(id) : kind === "config" ? configPage(id) : newConfigPage();
  byId("page").replaceChildren(page.element);
  await page.refresh();
}

async function poll() {
  try {
    if (!document.hidden) await Promise.all([listRuns(), page.refresh()]);
    if (hasLostTouch) complain("");
    hasLostTouch = false;
  } catch (error) {
    hasLostTouch = true;
    complain(
      error instanceof TypeError
        ? "The server does not answer."
        : String(/** @type {Error} */ (error).message),
    );
  }
  setTimeout(poll, PERIOD_MILLISECONDS);
}

addEventListener("unhandledrejection", (event) => complain(event.reason.message));
addEventListener("hashchange", navigate);
navigate().finally(() => setTimeout(poll, PERIOD_MILLISECONDS));
