// Turning a script into a function, which is compiled once and has a fresh scope for each call.
//
// Two things set a function's body apart from a script: its `var`s are not globals, and its last
// expression is not its result. Both are mended in the text, with lines left where they are. The
// patterns below only find candidates; the engine's own parser decides.
(host) => {
  "use strict";
  const VAR =
    /(\bfor\s*(?:await\s*)?\(\s*)?(?<![.#$\p{ID_Continue}])var(\s*[[{]|\s+[$_\p{ID_Start}][$\p{ID_Continue}]*)/gu;
  const IDENTIFIER = /[$_\p{ID_Start}][$\p{ID_Continue}]*/gu;
  const COMMENTS = String.raw`^(?:\s|//.*(?!.)|/\*(?:(?!\*/)[^])*\*/)*`;
  const DECLARATION = new RegExp(String.raw`${COMMENTS}(?:\{|(?:function|class|async|let)\b)`);
  const STRICT = new RegExp(`${COMMENTS}["']use strict["']`);
  const MARK = "millrace$";

  function parses(body) {
    try {
      return Boolean(new Function(body));
    } catch {
      return false;
    }
  }

  // Tells whether the body declares a name with `var` at its top level, and runs none of it.
  function varTester(body) {
    const probe = new Function(`return (${MARK}) => eval(${MARK});${body}`)();
    return (name) => {
      try {
        return probe(name) === undefined;
      } catch {
        return false;
      }
    };
  }

  // `var a = 1, b` becomes `0, a = 1, b`, once there are globals of those names.
  function withGlobalVars(body) {
    if (body.search(VAR) < 0) return body;
    const isVar = varTester(body);
    for (const name of new Set(body.match(IDENTIFIER)))
      if (!(name in globalThis) && name !== "debugger" && isVar(name)) globalThis[name] = undefined;

    // With each statement's first name made unique, the names tell which statements to change.
    const marked = body.replace(VAR, (all, loop, next, at) =>
      /[[{]/.test(next) ? `${all}${MARK}${at},` : `${loop ?? ""}var ${MARK}${at}`,
    );
    const isTopLevel = varTester(marked);
    return body.replace(VAR, (all, loop, next, at) =>
      isTopLevel(MARK + at) ? (loop ?? "0,") + next : all,
    );
  }

  // The body with `return` before its last statement, if that is plainly an expression.
  function withReturn(body) {
    const text = body.replace(/;\s*$/, "").trimEnd();
    const lastLine = text.search(/(?<=\n)[ \t]*[\w$"'].*$/);
    for (const at of [text.lastIndexOf(";") + 1, lastLine, 0]) {
      const [before, last] = [text.slice(0, at), text.slice(at)];
      const returning = `${before};return (${last}\n)`;
      if (at >= 0 && !DECLARATION.test(last) && parses(before) && parses(returning))
        return returning;
    }
    return undefined;
  }

  function hasReturn(body) {
    try {
      new Function("eval(arguments[0])")(`throw 0;${body}`);
    } catch (thrown) {
      return thrown !== 0;
    }
  }

  host.compile = (source, name, wantsResult) => {
    const { evaluate } = host.native;
    const body = wantsResult ? withReturn(source) : source;
    if (body === undefined && !hasReturn(source)) {
      // Only the engine can tell the value of an `if` or a loop. This way is slower.
      const block = `${STRICT.test(source) ? '"use strict";void 0;' : ""}{${source}\n}`;
      return () => evaluate(block, name);
    }
    return evaluate(`(function () {${withGlobalVars(body ?? source)}\n})`, name).bind(globalThis);
  };
};
