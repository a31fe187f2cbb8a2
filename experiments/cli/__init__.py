"""The `shepherd` command. A new command is one file, and one line in `COMMANDS`.

Each command parses, calls the library and prints. It imports the library inside its function,
so that `--help` loads neither torch nor numba.
"""

import importlib.metadata
import importlib.util
import json
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from experiments.cli import (
    bench,
    certify,
    compare,
    demo,
    distill,
    explain,
    export,
    extract,
    fit,
    importing,
    plot,
    replay,
    rescale,
    show,
    study,
    train,
)
from experiments.cli.groups import with_groups
from experiments.cli.method_options import MethodCommand
from experiments.cli.output import speak_up

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo.demo,
    "train": train.train,
    "import": importing.import_networks,
    "fit": fit.fit,
    "extract": extract.extract,
    "distill": distill.distill,
    "rescale": rescale.rescale,
    "show": show.show,
    "explain": explain.explain,
    "compare": compare.compare,
    "plot": plot.plot,
    "replay": replay.replay,
    "certify": certify.certify,
    "export": export.export,
    "study": study.study,
    "bench": bench.bench,
}
_NAME_METHODS = ("extract", "explain")  # in their help
BAD_INPUT, INTERRUPTED = 2, 130
_COLOURING = re.compile(r"\x1b\[\d+m(WARN: )?")  # on Gymnasium's warnings
_interrupted = threading.Event()

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
for _name, _command in COMMANDS.items():
    app.command(_name, cls=MethodCommand if _name in _NAME_METHODS else None)(with_groups(_command))


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train a swarm controller, then read, check and run it as rules."""
    if version or context.invoked_subcommand is None:
        print(importlib.metadata.version("shepherd-rules") if version else context.get_help())
        raise typer.Exit


def _clash() -> str | None:
    """Why `import agents` would not give this project's package, if it would not."""
    spec = importlib.util.find_spec("agents")
    ours = Path(__file__).resolve().parents[2] / "agents" / "__init__.py"
    overwritten = any(importlib.metadata.distributions(name="openai-agents"))
    if spec and spec.origin and Path(spec.origin).resolve() == ours and not overwritten:
        return None
    owner = "The openai-agents package" if overwritten else f"{spec and spec.origin}"
    return (
        f"{owner} also uses the module name 'agents'. "
        f"Install shepherd in a virtual environment of its own."
    )


def _fail(arguments: Sequence[str], message: str, status: int = BAD_INPUT) -> int:
    line = " ".join(message.split())
    print(f"error: {line}" if status == BAD_INPUT else line, file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": line}))
    return status


def _explain(error: Exception) -> str | None:
    """One line for an error that is the input's fault. Any other is a bug, and keeps its trace."""
    if isinstance(error, typer.TyperException):
        return f"{error.format_message().rstrip('.')}. See --help."
    if "agents" in sys.modules:  # otherwise none of the user's code has run
        from agents.control.own_code import blame_callback

        if blamed := blame_callback(error):
            return str(blamed)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the disk."
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer sheep, samples or episodes, or a smaller budget."
    from extraction import InputError
    from shepherd_env import SettingError

    return str(error) if isinstance(error, InputError | SettingError) else None


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    if "--help" not in arguments and (clash := _clash()):
        return _fail(arguments, clash)
    shown: set[str] = set()

    def warn_once(message: Warning | str, *_: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print("warning:", _COLOURING.sub("", str(message)), file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn_once  # type: ignore[assignment]
            status = app(list(arguments), prog_name="shepherd", standalone_mode=False) or 0
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if _interrupted.is_set():  # a library turned the interruption into an error of its own
            status = INTERRUPTED
        elif line := _explain(error):
            return _fail(arguments, line)
        else:
            raise
    return _fail(arguments, "Interrupted.", status) if status == INTERRUPTED else int(status)


def main() -> NoReturn:
    def interrupt(*_: object) -> NoReturn:
        _interrupted.set()
        raise KeyboardInterrupt

    def interrupt_again(unraisable: Any) -> None:
        """LLVM's callbacks swallow exceptions, so a Ctrl-C while compiling can end up here."""
        if unraisable.exc_type is KeyboardInterrupt:
            timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
            timer.daemon = True
            timer.start()
        else:
            sys.__unraisablehook__(unraisable)

    speak_up()
    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = interrupt_again
    sys.exit(run(sys.argv[1:]))
