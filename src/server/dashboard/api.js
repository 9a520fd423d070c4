// Calling the server.

/**
 * Keeps the digits of a number that a double cannot hold, as a document's id may be.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_key, value, context) {
  const raw = /** @type {any} */ (JSON).rawJSON;
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && raw ? raw(context?.source) : value;
}

/**
 * Throws the server's own message if it refuses.
 * @param {string} method
 * @param {string} path Below /v1/.
 * @param {string} [body]
 * @param {string} [type]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, type = "application/json") {
  // Not relative to the page's address, which fetch refuses if it holds a password.
  const url = new URL(`v1/${path}`, location.origin + location.pathname);
  const reply = await fetch(url, {
    method,
    body,
    headers: body === undefined ? {} : { "Content-Type": type },
  });
  const text = await reply.text();
  const isJson = reply.headers.get("Content-Type") === "application/json";
  const answer = isJson ? JSON.parse(text, keepDigits) : null;
  if (!reply.ok) throw new Error(answer?.message ?? text);
  return answer;
}

/** @param {string} id */
export function configPath(id) {
  return `config/${encodeURIComponent(id)}`;
}
