"""One writer at a time, and a run is changed wholly or not at all."""

import errno
import functools
import itertools
import os
import shutil
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from agents import distill_run, extract_run, import_run, load_run, train
from agents.distillation import run as distilling
from agents.extracting import run as extracting
from agents.runs.folders import SHIPPED
from agents.runs.run import working_on
from agents.training import recipe
from extraction import InputError, Layer, Network, extract, load_network, load_rules
from extraction.files.changing import changing
from extraction.files.writing import write_text

EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"}
DRIVE = "--behaviour drive --at=12,-130,90,-135"


class Disk:
    """Python's audit events show every write, whichever library makes it."""

    folder, fails_at, stays_broken, writes = None, 0, False, ()

    def hear(self, event, arguments):
        if self.folder is None or event not in EVENTS or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if path.is_relative_to(self.folder) and not (
            reads or (event == "os.mkdir" and path.is_dir())
        ):
            self.writes += (event,)
            if (past := len(self.writes) - self.fails_at) == 0 or (self.stays_broken and past > 0):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def running(self, command, fails_at=0, stays_broken=False):
        self.folder, self.fails_at, self.writes = str(Path.cwd()), fails_at, ()
        self.stays_broken = stays_broken
        try:
            return command()
        finally:
            self.folder = None


@pytest.fixture(scope="module")
def disk():
    sys.addaudithook((disk := Disk()).hear)
    return disk


def seen(folder):
    """A run's files as the next command finds them, or None. Zips hold the time of writing."""
    try:
        load_run(folder)
    except InputError:
        return None
    files = {str(x.relative_to(folder)): x for x in Path(folder).rglob("*") if x.is_file()}
    return {
        name: x.suffix in (".zip", ".npz") or x.read_bytes()
        for name, x in files.items()
        if not name.startswith(".")
    }


def once(function, key):
    results = {}

    def remembered(*arguments, **options):
        if (mark := key(*arguments)) not in results:
            results[mark] = function(*arguments, **options)
        return results[mark]

    return remembered


@pytest.fixture
def small_run(shepherd, paddock, monkeypatch, brief_compact):
    """The folder `old`. What is slow and writes nothing is computed once."""
    Path("short.toml").write_text("max_steps = 40")
    run = import_run("old", collect=paddock.collect, drive=paddock.drive, scenario="short.toml")
    for name in ("c5", "ecdt", "small", "small-2"):
        run.save_rules(name, paddock.models("small"))
    monkeypatch.setattr(recipe, "ROUND_STEPS", 300)
    monkeypatch.setattr(Figure, "savefig", lambda _, path, **how: Path(path).write_bytes(b"drawn"))
    monkeypatch.setattr(extracting, "run_extractor", once(extracting.run_extractor, lambda *_: 0))
    made = once(extracting.Extractor.extractions, lambda _, method, *more: method)
    monkeypatch.setattr(extracting.Extractor, "extractions", made)
    monkeypatch.setattr(
        distilling, "distill", once(distilling.distill, lambda _, size, *more: size)
    )


COMMANDS = {
    "train": "train --out r --scenario short.toml --steps 600",
    "import": "import --out r --collect old/collect/network.npz --drive old/drive/network.npz",
    "extract": "extract r --method ecdt,c5 --samples 300 --force",
    "extract a copy": "extract old --method ecdt --out r",
    "distill": "distill r --no-tune --max-rules 2 --episodes 2 --name new",
    "distill a sweep": "distill r --no-tune --max-rules 1,2 --episodes 2 --force",
    "distill a copy": "distill old --no-tune --max-rules 2 --episodes 2 --out r",
}


@pytest.mark.parametrize("every", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_failed_write_leaves_the_old_run_or_the_new(shepherd, disk, small_run, name, every):
    command = functools.partial(shepherd, COMMANDS[name])

    def start():
        shutil.rmtree("r", ignore_errors=True)
        if "--out" not in COMMANDS[name]:
            shutil.copytree("old", "r")
        return seen("r")

    old = start()
    assert disk.running(command).status == 0
    new, writes, failures = seen("r"), disk.writes, 0
    assert old != new and not list(Path("r").glob(".*"))
    last_move = len(writes) - writes[::-1].index("os.rename")
    # A disk that stays broken leaves what a killed process would.
    each = itertools.product(range(1, len(writes) + 1), (False, True))
    for at, stays_broken in each if every else [(last_move, "copy" not in name)]:
        start()
        if (ran := disk.running(command, at, stays_broken)).status:
            failures += 1
            assert ran.status == 2 and "No space" in ran.err.splitlines()[-1], (at, ran)
            assert seen("r") == old, (at, stays_broken)
            assert command().status == 0, (at, stays_broken)
        assert seen("r") == new, (at, stays_broken)
    assert failures


def test_a_failed_command_leaves_no_copy(shepherd):
    shepherd("extract paddock --method ecdt --max-rules 5 --out deep/mine").refused("--max-rules")
    assert not list(Path().iterdir())


def test_a_later_method_that_fails_takes_back_the_earlier(shepherd, paddock, small_run):
    run = load_run("old")
    for behaviour in run.networks:
        run.rules_path("ecdt", behaviour).unlink()
    before = seen("old")
    with pytest.raises(InputError, match="holds other rules"):
        extract_run(run, ["ecdt", "c5"], samples=300)
    assert seen("old") == before


@pytest.mark.slow
def test_a_picture_does_not_block_the_retry(shepherd, disk, paddock, brief_compact):
    paddock.drive.save("net.npz")
    line = "extract net.npz --method significance --samples 200 --sweep s.png --out r.json"
    assert disk.running(lambda: shepherd(line)).status == 0
    writes = len(disk.writes)
    Path("s.png").unlink(), Path("r.json").unlink()
    assert disk.running(lambda: shepherd(line), writes - 1).status == 2
    assert list(Path().iterdir()) == [Path("net.npz")]


def test_a_killed_writer_is_undone_by_the_next_reader(shepherd, small_run):
    before = seen("old")
    script = (
        "import os, pathlib; from extraction.files import changing as c, writing as w\n"
        "with c.changing(pathlib.Path('old')):\n"
        "    w.write_text('old/drive/c5.json', 'half'); w.write_text('old/more/new.txt', '')\n"
        "    c.remove(pathlib.Path('old/run.json')); os._exit(9)"
    )
    environment = os.environ | {"PYTHONPATH": str(SHIPPED.parents[1])}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 9
    assert Path("old/drive/c5.json").read_text() == "half"
    assert seen("old") == before and not Path("old/more").exists()


def test_a_second_writer_is_refused_and_readers_are_not(shepherd, small_run, paddock):
    run, said = load_run("old"), []
    writers = [
        lambda: extract_run(run, "ecdt", overwrite=True),
        lambda: distill_run(run, 1, name="other"),
        lambda: run.save_rules("other", paddock.models("small")),
        lambda: train(out="new"),
        lambda: paddock.copy("new"),
        lambda: import_run("new", collect=paddock.collect, drive=paddock.drive),
    ]

    def others():
        for write in writers:
            with pytest.raises(InputError, match="Another command is writing"):
                write()
        said.extend(load_run("old").rule_names())

    with working_on(run), changing(Path("new")):
        write_text("old/note.txt", "kept")
        thread = threading.Thread(target=others)
        thread.start(), thread.join()
    assert "small" in said and Path("old/note.txt").read_text() == "kept"


def test_rules_say_when_their_network_has_changed(shepherd, paddock):
    run = import_run("r", collect=paddock.collect, drive=paddock.drive)
    for line in ("--method ecdt", "--method c5 --samples 300 --simplify"):
        assert shepherd(f"extract r {line}").status == 0
    assert not shepherd(f"explain r {DRIVE} --method ecdt").err
    *hidden, last = paddock.drive.layers
    layers = [*hidden, Layer(last.weights, last.bias * (1 + 1e-6))]
    Network(layers, run.drive.inputs, run.drive.actions).save("r/drive/network.npz")
    for line in (
        f"explain r {DRIVE} --method ecdt",
        "show r --method c5-simple --episodes 0",
        "compare r --controllers ecdt --episodes 1",
        "export r --out dog.c",
        "show r/drive/ecdt.json",
    ):
        ran = shepherd(line)
        assert ran.status == 0 and ran.err.count("another network") == 1, ran.err
        assert "drive" in ran.err and "collect" not in ran.err
    shepherd("extract r --method ecdt --force")
    assert not shepherd(f"explain r {DRIVE} --method ecdt").err


def test_rules_know_their_network_in_any_file_and_box(shepherd, paddock):
    zipped = paddock.path / "drive" / "dqn.zip"
    extract(load_network(zipped, low=[5, None, None, None], names=[*"abcd"])).save("r.json")
    assert not shepherd("export r.json --out a.c --network", zipped.with_name("network.npz")).err
    other = paddock.path / "collect" / "network.npz"
    assert "another network" in shepherd("export r.json --out b.c --network", other).err


def test_rules_that_remember_no_network_open_quietly(tmp_path, paddock):
    run = import_run(tmp_path / "r", collect=paddock.collect, drive=paddock.drive)
    rules = extract(paddock.drive)
    del rules.origin["network_digest"]
    run.save_rules("ecdt", {"drive": rules})
    with warnings.catch_warnings(action="error"):
        assert load_rules(run.path / "drive" / "ecdt.json").same_as(rules)
    run.save_rules("ecdt", {"drive": extract(paddock.drive)})  # the same rules need no --force
    assert "network_digest" in run.rules("ecdt", "drive").origin
