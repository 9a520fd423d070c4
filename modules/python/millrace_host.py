"""The child process of EmbeddedPython and ExternalPython. It needs Python 3.9 or later.

Standard input holds the task, a JSON object. Descriptor 3 carries messages, each after its length.
The first reply is "+" and the task's result, or "-" and an error. After a "run" task, a request
holds documents (see request.c), and is answered in one or more replies with a line for each: empty
for no change, a JSON string for an error, or [[names to remove], {fields to set}].
"""

import json
import os
import sys
from _pickle import loads  # The module pickle takes longer to import.
from collections.abc import Callable, Iterator
from time import monotonic
from types import CodeType, ModuleType

sys.path[0:0] = [os.path.dirname(__file__)]  # Python leaves it out under PYTHONSAFEPATH.

CHANNEL = 3
HELD_BACK_SECONDS = 0.05  # Results go out this often, which restarts the time limit.
Handler = Callable[..., str]


class Channel:
    def __init__(self) -> None:
        # The copies are not inherited, so a program that a script starts cannot write here.
        self.requests = os.fdopen(os.dup(CHANNEL), "rb")
        self.replies = os.fdopen(os.dup(CHANNEL), "wb")
        os.dup2(sys.stdin.fileno(), CHANNEL, inheritable=False)
        self.owner = os.getpid()
        self.buffer = memoryview(bytearray())  # Kept, since fresh pages cost more than the copy.

    def receive(self) -> memoryview:
        """Empty after the last."""
        size = int.from_bytes(self.requests.read(4), "little")
        if size > len(self.buffer):
            self.buffer = memoryview(bytearray(size + size // 4))
        return self.buffer[: self.requests.readinto(self.buffer[:size])]

    def send(self, text: str) -> None:
        if os.getpid() != self.owner:  # a fork that ran on past the end of the script
            os._exit(0)
        message = text.encode(errors="replace")
        self.replies.write(len(message).to_bytes(4, "little") + message)
        self.replies.flush()


class Script:
    def __init__(self, task: dict[str, str]) -> None:
        self.source = task["source"]
        self.path = task.get("path")
        self.name = self.path or "script"
        self.function = task.get("function")

    def compile(self) -> CodeType:
        try:
            return compile(self.source, self.name, "exec", dont_inherit=True)
        except IndentationError:
            if self.path:
                raise
        import textwrap  # An inline script may be indented along with its config.

        return compile(textwrap.dedent(self.source), self.name, "exec", dont_inherit=True)

    def describe(self, error: BaseException) -> str:
        """The error, after the last line of the script that led to it."""
        line, text = None, str(error)
        frame = error.__traceback__
        while frame:
            if frame.tb_frame.f_code.co_filename == self.name:
                line = frame.tb_lineno
            frame = frame.tb_next
        if isinstance(error, SyntaxError) and error.filename == self.name:
            line, text = error.lineno, error.msg
        if isinstance(error, MemoryError):
            text = text or "it needed more than memoryLimit"
        place = f"{self.name}, line {line}" if line else self.name
        return f"{place}: {type(error).__name__}" + (f": {text}" if text else "")

    def check(self) -> str:
        try:
            self.compile()
        except (SyntaxError, ValueError) as error:
            return self.describe(error)
        return ""

    def load(self) -> Handler:
        module = ModuleType("millrace_script" if self.function else "__main__")
        sys.modules[module.__name__] = module
        if self.path:
            module.__file__ = os.path.abspath(self.path)
            # Last, so that a script named after the package it uses does not import itself.
            sys.path.append(os.path.dirname(module.__file__))
        if self.function:
            from millrace_function import function_handler

            exec(self.compile(), vars(module))
            return function_handler(module, self.function)
        from millrace_view import script_handler

        return script_handler(self.compile(), vars(module))


def documents(request: memoryview) -> Iterator[object]:
    while request:
        end = 4 + int.from_bytes(request[:4], "little")
        yield from loads(request[4:end])
        request = request[end:]


def serve(channel: Channel, script: Script, handle: Handler) -> None:
    while request := channel.receive():
        results: list[str] = []
        due = monotonic() + HELD_BACK_SECONDS
        for document in documents(request):
            try:
                results.append(handle(document))
            except BaseException as error:  # sys.exit() too
                results.append(json.dumps(script.describe(error), ensure_ascii=False))
            if monotonic() > due:
                channel.send("\n".join(results) + "\n")
                results.clear()
                due = monotonic() + HELD_BACK_SECONDS
        if results:
            channel.send("\n".join(results) + "\n")


def main() -> None:
    channel = Channel()
    task = json.loads(sys.stdin.buffer.read())
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)  # type: ignore[union-attr]
    if task["action"] == "install":
        from millrace_venv import InstallError, install

        try:
            channel.send("+" + install(task["path"]))
        except (InstallError, OSError) as error:
            channel.send(f"-cannot install {task['path']}: {error}")
        return
    script = Script(task)
    if task["action"] == "check":
        channel.send("+" + script.check())
        return
    try:
        handle = script.load()
    except BaseException as error:
        channel.send("-" + script.describe(error))
        return
    channel.send("+")
    serve(channel, script, handle)


if __name__ == "__main__":
    main()
