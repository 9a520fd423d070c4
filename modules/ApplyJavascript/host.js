// What interpreter.c calls, and the globals that a script finds.
(host) => {
  "use strict";
  const { native, open, copy, fromNative, UpdateMode } = host;
  const UPDATE_MODE = "com.kmwllc.lucille.core.UpdateMode";
  const LOG_LEVELS = { trace: 0, debug: 1, info: 2, log: 2, warn: 3, error: 4 }; // mr_log_level
  const URL = "millrace-script"; // The script's name in stack traces.
  const LINE = new RegExp(`${URL}:(\\d+):`);
  let script, scriptName, returnField, usesPromises, fields;

  function describe(value) {
    try {
      const isData = typeof value === "object" && !(value instanceof Error);
      return (isData ? JSON.stringify(value) : String(value)).toWellFormed();
    } catch {
      return "(a value with no text)";
    }
  }

  // Only an Error knows its line.
  function fail(thrown) {
    const line = thrown instanceof Error && LINE.exec(thrown.stack)?.[1];
    native.fail(`${scriptName}${line ? `, line ${line}` : ""}: ${describe(thrown)}`);
  }

  function setResult(result) {
    if (result !== undefined) fields.set(returnField, copy(result));
  }

  for (const [name, level] of Object.entries(LOG_LEVELS))
    console[name] = (...values) => native.log(level, values.map(describe).join(" "));
  globalThis.print = console.log;
  globalThis.doc = globalThis.rawDoc = undefined;
  globalThis.Java = {
    type(name) {
      if (name === UPDATE_MODE) return UpdateMode;
      throw new TypeError(
        `there is no Java here: Java.type supplies only ${UPDATE_MODE}, not ${name}`,
      );
    },
  };

  host.start = (source, name, field, maxDepth) => {
    [scriptName, returnField, host.maxDepth] = [name, field, maxDepth];
    usesPromises = /\b(async|Promise)\b/.test(source);
    script = host.compile(source, URL, returnField !== "");
  };

  // After the handle come the names and values of fields that the script is likely to read.
  host.run = function (handle) {
    host.firstHandle = handle;
    ({ fields, doc: globalThis.doc, rawDoc: globalThis.rawDoc } = open(handle));
    try {
      for (let i = 1; i < arguments.length; i += 2)
        fields.add(arguments[i], fromNative(arguments[i + 1]));
      const result = script();
      if (returnField !== "")
        result instanceof Promise ? result.then(setResult) : setResult(result);
    } catch (thrown) {
      fail(thrown);
    }
    if (usesPromises) native.settle();
  };

  host.flush = () => {
    try {
      fields.flush();
    } catch (thrown) {
      fail(thrown);
    }
  };

  host.onRejection = (_promise, reason) => fail(reason);
};
