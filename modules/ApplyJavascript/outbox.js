// Setting a field. A small value is left in memory that C shares, which saves a native call.
//
// The first unit counts those in use after it. An entry is a name, a kind and the value's text, and
// each text follows its length. C empties the outbox before it does anything else with a document.
(host) => {
  "use strict";
  const { native, toNative } = host;
  const { outbox } = native;
  const [STRING, JSON_TEXT] = [0, 1];
  const LONGEST = 512; // Past this, the native call is quicker.

  function put(at, text) {
    outbox[at++] = text.length;
    for (let i = 0; i < text.length; i++) outbox[at++] = text.charCodeAt(i);
    return at;
  }

  host.store = (handle, name, held) => {
    const isString = typeof held === "string";
    const isPlain = isString || Number.isSafeInteger(held) || typeof held === "boolean";
    const text = isPlain ? `${held}` : "";
    const size = name.length + text.length + 3;
    if (
      !isPlain ||
      handle !== host.firstHandle ||
      size > LONGEST ||
      outbox[0] + size >= outbox.length
    )
      return native.set(handle, name, toNative(held));
    const kindAt = put(outbox[0] + 1, name);
    outbox[kindAt] = isString ? STRING : JSON_TEXT;
    outbox[0] = put(kindAt + 1, text) - 1;
  };
};
