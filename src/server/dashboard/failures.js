// A run's failures by cause. A cause opens to show its documents.
import { call } from "./api.js";
import { make, show } from "./dom.js";
import { count } from "./format.js";

const PAGE = 5;
const MOST_CHARACTERS = 20000;

/** @param {any} letter */
function letterView(letter) {
  const place = [letter.source, letter.line].filter(Boolean).join(":");
  const content = letter.document
    ? JSON.stringify(letter.document, null, 2)
    : (letter.record ?? "");
  return make(
    "div.letter",
    {},
    make("p", {}, make("strong", {}, letter.id), " ", letter.error, " ", make("small", {}, place)),
    content &&
      make("pre", {}, content.slice(0, MOST_CHARACTERS), content.length > MOST_CHARACTERS && "…"),
  );
}

/**
 * @param {HTMLElement} list
 * @param {string} path
 * @param {number} from
 */
async function addPage(list, path, from) {
  const page = await call("GET", `${path}&limit=${PAGE}&from=${from}`);
  const more = make(
    "button",
    {
      click: () => {
        more.remove();
        return addPage(list, path, page.next);
      },
    },
    "More",
  );
  list.append(...page.failures.map(letterView), page.next === undefined ? "" : more);
}

/**
 * @param {string} runId
 * @param {any} cause
 */
function causeView(runId, cause) {
  const letters = make("div");
  const view = make("details.cause", {}, make("summary"), letters);
  view.addEventListener(
    "toggle",
    () => addPage(letters, `run/${runId}/failures?cause=${cause.key}`, 0),
    { once: true },
  );
  return view;
}

/**
 * Its `update` leaves alone whatever the reader has opened.
 * @param {string} runId
 */
export function failures(runId) {
  const list = make("div");
  const note = make("p.note");
  const element = make(
    "section",
    { hidden: true },
    make("h2", {}, "Failures by cause"),
    list,
    note,
  );
  /** @type {Map<string, HTMLElement>} */
  const views = new Map();

  /** @param {any} report */
  function update(report) {
    element.hidden = !report.causes.length;
    for (const [rank, cause] of report.causes.entries()) {
      const view = views.get(cause.key) ?? causeView(runId, cause);
      views.set(cause.key, view);
      show(
        view.children[0],
        make("b", {}, count(cause.count)),
        make("span", {}, `like ${cause.example}`),
      );
      if (list.children[rank] !== view) list.insertBefore(view, list.children[rank]);
    }
    show(
      note,
      report.otherCauses > 0 && `${count(report.otherCauses)} had other causes. `,
      report.deadLetters && `All are in ${report.deadLetters}.`,
    );
  }
  return { element, update };
}
