// Values as a document holds them, and the live views of them that a script gets.
//
// A held value is JSON's, but that a number whose digits a double would lose is a JSON.rawJSON.
// A script sees that as a number or, if it is an integer, as a BigInt.
(host) => {
  "use strict";
  const { parse, stringify, rawJSON, isRawJSON } = JSON;
  const { isArray } = Array;
  const { hasOwn, defineProperty } = Object;
  const MAY_LOSE_DIGITS = /\d{16}|\d[eE]|\.(\d*0\b|0{6})|-0\b(?!\.)/;
  const LIST_OF_NUMBERS = /^\[[-+.,\deE]+\]$/;
  const TOO_DEEP = Symbol();
  const views = new WeakMap(); // by container
  const containers = new WeakMap(); // by view

  const isContainer = (held) => typeof held === "object" && held !== null && !isRawJSON(held);

  function keepDigits(_key, value, { source }) {
    if (typeof value !== "number") return value;
    const isExact = String(value) === source && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return isExact ? value : rawJSON(source);
  }

  // Such as a vector: a reviver would take five times as long.
  function parseNumbers(text) {
    const numbers = parse(text);
    text
      .slice(1, -1)
      .split(",")
      .forEach((source, i) => {
        if (MAY_LOSE_DIGITS.test(source)) numbers[i] = keepDigits(i, numbers[i], { source });
      });
    return numbers;
  }

  // The forms that values cross in are described in interpreter.h.
  function fromNative(value) {
    if (typeof value !== "object" || value === null) return value;
    const [text] = value;
    if (!MAY_LOSE_DIGITS.test(text)) return parse(text);
    return LIST_OF_NUMBERS.test(text) ? parseNumbers(text) : parse(text, keepDigits);
  }

  const toNative = (held) => (typeof held === "object" && held !== null ? [stringify(held)] : held);

  function toNumber({ rawJSON: digits }) {
    return /^-?\d{16,}$/.test(digits) ? BigInt(digits) : Number(digits);
  }

  // Plain assignment would take "__proto__" for the prototype.
  function putMember(object, key, value) {
    if (key !== "__proto__") object[key] = value;
    else
      defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  }

  function copyObject(object, depth) {
    if (depth > host.maxDepth) throw TOO_DEEP;
    if (isRawJSON(object)) return object;
    if (isArray(object)) return copyItems(object, depth);
    if (object instanceof Uint8Array || object instanceof Int8Array)
      return new Uint8Array(object).toBase64();
    if (ArrayBuffer.isView(object) || object instanceof Set) return copyItems([...object], depth);
    if (object instanceof Promise) throw new TypeError("a field cannot hold a promise");
    if (typeof object.toJSON === "function") return copyValue(object.toJSON(), depth + 1);
    if (object instanceof String || object instanceof Number || object instanceof Boolean)
      return copyValue(object.valueOf(), depth);
    const members = {};
    for (const [key, member] of object instanceof Map ? object : Object.entries(object))
      putMember(members, String(key).toWellFormed(), copyValue(member, depth + 1));
    return members;
  }

  function copyItems(items, depth) {
    const copies = [];
    for (const item of items) copies.push(copyValue(item, depth + 1));
    return copies;
  }

  function copyValue(value, depth) {
    switch (typeof value) {
      case "string":
        return value.toWellFormed();
      case "number":
        return Number.isFinite(value) ? value : String(value);
      case "boolean":
        return value;
      case "bigint":
        return rawJSON(String(value));
      case "undefined":
        return null;
      case "object":
        return value && copyObject(containers.get(value) ?? value, depth);
      default:
        throw new TypeError(`a field cannot hold a ${typeof value}`);
    }
  }

  // What an assignment stores.
  function copy(value) {
    try {
      return copyValue(value, 0);
    } catch (thrown) {
      // Made here, where the stack is short enough to show the script's line.
      if (thrown === TOO_DEEP) throw new RangeError("the value is circular, or nested too deeply");
      throw thrown;
    }
  }

  // A proxy's traps, for the containers within one field.
  class Traps {
    constructor(field) {
      this.field = field;
    }

    // The engine's own iterator would turn each index into text, to come through `get`.
    *items(container) {
      for (let i = 0; i < container.length; i++) yield show(container[i], this.field);
    }

    get(container, key) {
      if (key === Symbol.iterator && isArray(container)) return () => this.items(container);
      return hasOwn(container, key) ? show(container[key], this.field) : container[key];
    }

    getOwnPropertyDescriptor(container, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(container, key);
      return descriptor && { ...descriptor, value: this.get(container, key) };
    }

    set(container, key, value) {
      const held = copy(value);
      this.field.touch();
      putMember(container, key.toWellFormed(), held);
      return true;
    }

    defineProperty(container, key, { value }) {
      return this.set(container, key, value);
    }

    deleteProperty(container, key) {
      if (!hasOwn(container, key)) return true;
      this.field.touch();
      if (!isArray(container) || key === "length") return delete container[key];
      container.splice(Number(key), 1);
      return true;
    }
  }

  // A held value as a script sees it. Changing it calls `field.touch()` first.
  function show(held, field) {
    if (typeof held !== "object" || held === null) return held;
    if (isRawJSON(held)) return toNumber(held);
    let view = views.get(held);
    if (!view) {
      view = new Proxy(held, new Traps(field));
      views.set(held, view);
      containers.set(view, held);
    }
    return view;
  }

  // So that JSON.stringify(doc) works whatever its numbers.
  defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return rawJSON(String(this));
    },
    writable: true,
    configurable: true,
  });

  Object.assign(host, { isContainer, fromNative, toNative, putMember, copy, show });
};
