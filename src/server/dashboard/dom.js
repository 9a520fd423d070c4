// Making elements. Text only ever becomes a text node, so nothing in a document can be markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {Element} element
 * @param {Record<string, any>} attributes Functions are listeners, and false leaves one out.
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
}

/** @param {(Child | Child[])[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));
}

/**
 * @param {string} selector A tag and its classes: "p.note".
 * @param {Record<string, any>} attributes
 * @param {...(Child | Child[])} children
 */
export function make(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  fill(element, attributes, children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, any>} attributes
 * @param {...(Child | Child[])} children
 */
export function draw(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  fill(element, attributes, children);
  return element;
}

/**
 * Replaces an element's content only if it would look different, which keeps focus and selection.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function show(element, ...children) {
  const next = /** @type {Element} */ (element.cloneNode(false));
  next.append(...present(children));
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

/** @param {number} share From 0 to 1. */
export function bar(share) {
  return make("meter", { value: share.toFixed(3) });
}

/** @param {string} status */
export function badge(status) {
  return make(`span.badge.${status}`, {}, status);
}
