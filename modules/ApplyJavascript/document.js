// `rawDoc`, which has the methods of Lucille's documents, and `doc`, which has the fields too.
(host) => {
  "use strict";
  const { native, isContainer, fromNative, putMember, copy, show, store } = host;
  const { isArray } = Array;
  const RESERVED = new Set(["id", "run_id", "___children", "___dropped", "___skipped"]);
  const READERS = ["String", "Int", "Long", "Double", "Float", "Boolean", "Bytes"];
  const MODES = ["OVERWRITE", "APPEND", "SKIP"];

  // Scripts written for Lucille call Java's methods on the lists they are given.
  class JavaList extends Array {
    size() {
      return this.length;
    }
    isEmpty() {
      return this.length === 0;
    }
    contains(item) {
      return this.includes(item);
    }
    get(index) {
      if (!(index in this))
        throw new RangeError(`index ${index} is not in a list of ${this.length}`);
      return this[index];
    }
  }

  function nameOf(name) {
    if (typeof name !== "string")
      throw new TypeError(`a field name must be text, not ${String(name)}`);
    return name.toWellFormed();
  }

  function writableName(name) {
    if (nameOf(name) === "") throw new Error("a field name cannot be empty");
    if (RESERVED.has(name)) throw new Error(`field '${name}' is reserved and cannot be changed`);
    return name;
  }

  function checkMode(mode) {
    if (!MODES.includes(mode)) throw new TypeError(`${String(mode)} is not an UpdateMode`);
  }

  // The keys and indexes of `a.b[2].c`.
  function stepsOf(path) {
    if (!/^\.*[^\s.[\]](?:[^\s[\]]|\[\d+\])*$/.test(nameOf(path)))
      throw new Error(`path '${path}' is not of the form a.b[2].c`);
    return Array.from(
      nameOf(path).matchAll(/([^.[\]]+)|\[(\d+)\]/g),
      ([, key, index]) => key ?? Number(index),
    );
  }

  function follow(path, held, step) {
    const isKey = typeof step === "string";
    if (isArray(held) && isKey)
      throw new TypeError(`path '${path}': key '${step}' is applied to a list`);
    const fits = isContainer(held) && isArray(held) !== isKey;
    return fits && Object.hasOwn(held, step) ? held[step] : undefined;
  }

  // The container, made if it is missing, once it holds the value.
  function withPath(path, container, [step, ...rest], value) {
    if (step === undefined) return value;
    const isKey = typeof step === "string";
    if (container === undefined) container = isKey ? {} : [];
    if (!isContainer(container) || isArray(container) === isKey)
      throw new TypeError(
        `path '${path}': '${step}' is applied to ${JSON.stringify(container).slice(0, 40)}`,
      );
    if (!isKey && step > container.length)
      throw new RangeError(`path '${path}': index ${step} is past the end of the list`);
    putMember(container, step, withPath(path, follow(path, container, step), rest, value));
    return container;
  }

  // A field that the script has used. `held` is undefined when the document lacks it.
  class Field {
    isWritten = false;
    isDirty = false;

    constructor(handle, name, held) {
      this.handle = handle;
      this.name = name;
      this.held = held;
    }

    // The first write fixes the field's place. Later ones wait, so that a loop stores one value.
    write(held) {
      if (this.isWritten) this.touch();
      else store(this.handle, this.name, held);
      this.held = held;
      this.isWritten = true;
    }

    touch() {
      if (this.isDirty || this.handle === undefined) return;
      writableName(this.name);
      // What a script kept from an earlier document is its own.
      if (this.handle >= host.firstHandle) native.askForFlush(this.handle);
      this.isDirty = true;
    }

    flush() {
      if (this.isDirty) store(this.handle, this.name, this.held);
      this.isDirty = false;
    }
  }

  // The state behind a `rawDoc` and its `doc`.
  class Fields {
    used = new Map();
    isDropped = false;
    isSkipped = false;

    constructor(handle) {
      this.handle = handle;
    }

    add(name, held) {
      const field = new Field(this.handle, nameOf(name), held);
      this.used.set(name, field);
      return field;
    }

    get(name) {
      return (
        this.used.get(name) ?? this.add(name, fromNative(native.get(this.handle, nameOf(name))))
      );
    }

    has(name) {
      const field = this.used.get(name);
      return field ? field.held !== undefined : native.has(this.handle, nameOf(name));
    }

    read(name) {
      const field = this.get(name);
      return show(field.held, field);
    }

    names() {
      return fromNative(native.names(this.handle));
    }

    set(name, held) {
      (this.used.get(writableName(name)) ?? this.add(name)).write(held);
    }

    // Views of its old value no longer lead to the document.
    forget(name) {
      const field = this.used.get(name);
      if (field) field.handle = undefined;
      this.used.delete(name);
    }

    remove(name) {
      native.remove(this.handle, nameOf(name));
      this.forget(name);
    }

    find(path, [name, ...steps]) {
      return steps.reduce((held, step) => follow(path, held, step), this.get(name).held);
    }

    flush() {
      for (const field of this.used.values()) field.flush();
      if (this.isDropped) native.drop(this.handle);
      if (this.isSkipped) native.skip(this.handle);
    }
  }

  class Document {
    #fields;

    constructor(fields) {
      this.#fields = fields;
    }

    getId() {
      return this.#fields.read("id");
    }
    getRunId() {
      return this.getJson("run_id");
    }
    has(name) {
      return this.#fields.has(name);
    }
    hasNonNull(name) {
      return this.getJson(name) !== null;
    }
    isMultiValued(name) {
      return isArray(this.#fields.get(name).held);
    }
    getFieldNames() {
      return JavaList.from(this.#fields.names());
    }
    getJson(name) {
      return this.#fields.read(name) ?? null;
    }
    setField(name, value) {
      this.#fields.set(name, copy(value));
    }
    removeField(name) {
      this.#fields.remove(name);
    }
    isDropped() {
      return this.#fields.isDropped;
    }
    isSkipped() {
      return this.#fields.isSkipped;
    }
    hasChildren() {
      return this.#fields.get("___children").held?.length > 0;
    }
    toString() {
      return JSON.stringify(this);
    }

    toJSON() {
      return Object.fromEntries(this.#fields.names().map((name) => [name, this.getJson(name)]));
    }

    length(name) {
      return this.isMultiValued(name) ? this.#fields.get(name).held.length : Number(this.has(name));
    }

    getJsonList(name) {
      if (!this.has(name)) return null;
      return JavaList.from(this.isMultiValued(name) ? this.getJson(name) : [this.getJson(name)]);
    }

    addToField(name, value) {
      const field = this.#fields.get(writableName(name));
      if (isArray(field.held)) this.getJson(name).push(value);
      else field.write(field.held === undefined ? [copy(value)] : [field.held, copy(value)]);
    }

    setOrAdd(name, value) {
      if (this.has(name)) this.addToField(name, value);
      else this.setField(name, value);
    }

    update(name, mode, ...values) {
      checkMode(mode);
      if (this.has(writableName(name)) && mode === "SKIP") return;
      if (mode === "OVERWRITE" && values.length) this.setField(name, values.shift());
      for (const value of values) this.setOrAdd(name, value);
    }

    renameField(from, to, mode) {
      checkMode(mode);
      for (const name of [from, to]) {
        this.#fields.used.get(name)?.flush();
        this.#fields.forget(name);
      }
      native.rename(this.#fields.handle, nameOf(from), nameOf(to), MODES.indexOf(mode));
    }

    getNestedJson(path) {
      const steps = stepsOf(path);
      return show(this.#fields.find(path, steps), this.#fields.get(steps[0])) ?? null;
    }

    setNestedJson(path, value) {
      const [name, ...steps] = stepsOf(path);
      const field = this.#fields.get(writableName(name));
      field.write(withPath(path, field.held, steps, copy(value)));
    }

    removeNestedJson(path) {
      const steps = stepsOf(path);
      const field = this.#fields.get(writableName(steps[0]));
      if (steps.length === 1) this.removeField(steps[0]);
      else if (this.#fields.find(path, steps) !== undefined)
        delete show(this.#fields.find(path, steps.slice(0, -1)), field)[steps.at(-1)];
    }

    setDropped(isDropped) {
      native.askForFlush(this.#fields.handle);
      this.#fields.isDropped = Boolean(isDropped);
    }

    setSkipped(isSkipped) {
      native.askForFlush(this.#fields.handle);
      this.#fields.isSkipped = Boolean(isSkipped);
    }

    // Copies: changing one does not change the document.
    getChildren() {
      const handles = fromNative(native.children(this.#fields.handle));
      return JavaList.from(handles, (handle) => new Document(new Fields(handle)));
    }

    removeChildren() {
      native.removeChildren(this.#fields.handle);
      this.#fields.forget("___children");
    }

    #coerce(reader, name, type) {
      this.#fields.used.get(name)?.flush();
      return fromNative(reader(this.#fields.handle, nameOf(name), type));
    }

    // getString and getStringList, and their like.
    static {
      const special = {
        Bytes: (base64) => Uint8Array.fromBase64(base64),
        Double: (held) => Number(show(held)),
        Float: (held) => Number(show(held)),
      };
      READERS.forEach((kind, type) => {
        const convert = (held) => (held === null ? null : (special[kind] ?? show)(held));
        Document.prototype[`get${kind}`] = function (name) {
          return convert(this.#coerce(native.readFirst, name, type));
        };
        Document.prototype[`get${kind}List`] = function (name) {
          const values = this.#coerce(native.readAll, name, type);
          return values && JavaList.from(values, convert);
        };
      });
    }
  }

  const METHODS = new Set(Object.getOwnPropertyNames(Document.prototype));
  for (const name of ["constructor", "length", "toJSON"]) METHODS.delete(name);

  // The traps of `doc`. A field hides the method of its name.
  const traps = {
    get({ fields, rawDoc }, key) {
      const value = typeof key === "string" ? fields.read(key) : undefined;
      if (value !== undefined) return value;
      return METHODS.has(key) ? rawDoc[key].bind(rawDoc) : Object.prototype[key];
    },
    set({ rawDoc }, key, value) {
      rawDoc.setField(key, value);
      return true;
    },
    defineProperty: (target, key, { value }) => traps.set(target, key, value),
    has: ({ fields }, key) => typeof key === "string" && fields.has(key),
    ownKeys: ({ fields }) => fields.names(),
    deleteProperty({ fields }, key) {
      if (key !== "" && !RESERVED.has(key)) fields.remove(key);
      return true;
    },
    // An accessor, so that listing the keys decodes no values.
    getOwnPropertyDescriptor(target, key) {
      if (!traps.has(target, key)) return undefined;
      return { get: () => target.fields.read(key), enumerable: true, configurable: true };
    },
  };

  host.UpdateMode = Object.freeze(Object.fromEntries(MODES.map((mode) => [mode, mode])));
  host.open = (handle) => {
    const fields = new Fields(handle);
    const rawDoc = new Document(fields);
    return { fields, rawDoc, doc: new Proxy({ fields, rawDoc }, traps) };
  };
};
