import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
import xxhash

from plca_cli.errors import PlcaError
from plca_cli.io.disk import require_space, sync
from plca_cli.io.results import lock
from plca_cli.io.results.output import ResultFolder, result_file


def run(path, fingerprint, names, **options):
    with ResultFolder(path, **options) as folder:
        folder.claim(names)
        for name in names:
            (folder.staging / name).parent.mkdir(exist_ok=True)
            (folder.staging / name).write_text(fingerprint)
        return folder.commit({"fingerprint": fingerprint})


def contents(path):
    return {str(file.relative_to(path)): file.is_file() and file.read_text() for file in path.rglob("*")}


def finished(path, fingerprint):
    with ResultFolder(path) as folder:
        return folder.finished(fingerprint)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "separated" / "take"


def test_a_result_is_its_files_and_their_record(out):
    record = run(out, "one", ["b.wav", "a.wav"])
    listing = {"files": ["a.wav", "b.wav"], "bytes": {"a.wav": 3, "b.wav": 3}}
    listing["xxh3"] = dict.fromkeys(["a.wav", "b.wav"], xxhash.xxh3_64_hexdigest(b"one"))
    assert record == {"format": "plca-run", "format_version": 1, "fingerprint": "one", **listing}
    assert json.loads((out / "run.json").read_text()) == finished(out, "one") == record
    assert finished(out, "two") is None
    assert set(contents(out)) == {"a.wav", "b.wav", "run.json"}
    (out / "a.wav").unlink()
    assert finished(out, "one") is None


@pytest.mark.parametrize(
    ("failure", "reported"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), PlcaError)]
)
def test_a_failed_run_leaves_nothing(tmp_path, out, failure, reported):
    with pytest.raises(reported), ResultFolder(out) as folder:
        (folder.staging / "a.wav").write_text("half")
        raise failure
    assert contents(tmp_path) == {}


def test_errors_name_the_result_and_not_its_temporary_path(out):
    with pytest.raises(PlcaError) as caught, ResultFolder(out) as folder:
        raise PlcaError(folder.staging / "a.wav", "cause", "remedy")
    assert str(caught.value) == f"{out}: cause; remedy"


def test_another_run_is_refused(out):
    run(out, "one", ["a.wav"])
    before = contents(out)
    with pytest.raises(PlcaError, match=r"another run.*-o.*--force"):
        run(out, "two", ["a.wav"])
    assert contents(out) == before


@pytest.mark.parametrize("name", ["notes.txt", "mine/deep/notes.txt"])
def test_other_files_are_refused(out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).touch()
    with pytest.raises(PlcaError, match=f"{name}.*-o.*--force"):
        run(out, "one", ["a.wav"])


def test_litter_and_nested_results_are_not_in_the_way(out):
    run(out / "deep" / "inner", "inner", ["a.wav"])
    (out / ".DS_Store").touch()
    (out / "Thumbs.db").touch()
    with ResultFolder(out / "running"):
        run(out, "outer", ["a.wav"])
    assert finished(out, "outer") and finished(out / "deep" / "inner", "inner")


def test_force_replaces_only_what_plca_wrote(out):
    run(out, "one", ["a.wav", "stale.wav"])
    (out / "mine.wav").write_text("mine")
    run(out, "two", ["a.wav", "b.wav"], force=True)
    assert contents(out) | {"run.json": ""} == {"a.wav": "two", "b.wav": "two", "mine.wav": "mine", "run.json": ""}


@pytest.mark.parametrize("name", ["a.wav", "A.WAV", "run.json"])
def test_force_never_replaces_a_users_file(out, name):
    out.mkdir(parents=True)
    (out / name).write_text("{}")
    with ResultFolder(out, force=True) as folder:
        with pytest.raises(PlcaError, match="plca did not write"):
            folder.claim(["a.wav"])
        (folder.staging / "a.wav").touch()
        with pytest.raises(PlcaError, match="plca did not write"):
            folder.commit({})
    assert contents(out) == {name: "{}"}


def test_a_record_cannot_claim_files_elsewhere(out):
    (out / "sub").mkdir(parents=True)
    victims = [out.parent / "x.wav", out / "sub" / "x.wav"]
    for victim in victims:
        victim.touch()
    files = ["../x.wav", str(victims[0]), "sub", "sub/x.wav", "..", ".", "", 7]
    (out / "run.json").write_text(json.dumps({"format": "plca-run", "files": files}))
    run(out, "two", ["a.wav"], force=True)
    assert all(victim.exists() for victim in victims)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_no_input_is_lost(tmp_path, out, link):
    run(out, "one", ["a.wav"])
    link(tmp_path / "input.wav", out / "a.wav")
    options = {"force": True, "inputs": [tmp_path / "input.wav"]}
    with pytest.raises(PlcaError, match="is an input"):
        run(out, "two", ["b.wav"], **options)
    with pytest.raises(PlcaError, match="is an input"), result_file(out / "a.wav", **options):
        pass
    assert finished(out, "one")


def test_extend_keeps_the_stems(out):
    run(out, "one", ["a.wav", "events.csv"])
    with ResultFolder(out) as folder:
        for name in "report.html", "events.csv":
            (folder.staging / name).write_text("new")
        folder.extend(folder.finished("one"))
    assert finished(out, "one")["files"] == ["a.wav", "events.csv", "report.html"]
    assert contents(out) | {"run.json": ""} == {
        "a.wav": "one",
        "events.csv": "new",
        "report.html": "new",
        "run.json": "",
    }


def test_two_runs_do_not_mix(out):
    with ResultFolder(out) as folder:
        (folder.staging / "a.wav").write_text("first")
        with pytest.raises(PlcaError, match="another plca run"):
            run(out, "second", ["a.wav"], force=True)
        folder.commit({"fingerprint": "first"})
    assert (out / "a.wav").read_text() == "first"


def test_racing_runs_leave_one_whole_result(out):
    def attempt(number):
        try:
            return run(out, str(number), ["a.wav", f"{number}.wav"], force=True)
        except PlcaError as error:
            assert "another plca run" in str(error)

    with ThreadPoolExecutor(8) as pool:
        assert any(list(pool.map(attempt, range(200))))
    winner = (out / "a.wav").read_text()
    assert finished(out, winner)
    assert set(contents(out)) == {"a.wav", f"{winner}.wav", "run.json"}


def test_a_killed_run_frees_its_lock_and_is_cleared(out):
    script = """
import os, pathlib, signal, sys
from plca_cli.io.results.output import ResultFolder
with ResultFolder(pathlib.Path(sys.argv[1])) as folder:
    (folder.staging / "half.wav").touch()
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, out]).returncode == -9
    run(out, "one", ["a.wav"])
    assert set(contents(out)) == {"a.wav", "run.json"}


def snapshots(monkeypatch, out, store, action):
    """Copies of `out` as a kill would leave it, before and after each file that `action` moves."""
    copies, replace, numbers = [], Path.replace, itertools.count()

    def copying_replace(source, target):
        copies.append(shutil.copytree(out, store / str(next(numbers))))
        replace(source, target)
        copies.append(shutil.copytree(out, store / str(next(numbers))))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying_replace)
        action(out)
    return copies


def test_a_kill_while_publishing_or_recovering_loses_nothing(tmp_path, out, monkeypatch):
    run(out, "one", ["a.wav", "stale/a.wav"])
    old = contents(out)
    states = snapshots(monkeypatch, out, tmp_path / "s", lambda path: run(path, "two", ["a.wav", "b/a.js"], force=True))
    new = contents(out)
    assert len(states) == 12
    for number, state in enumerate(states):
        expected = new if state is states[-1] else old
        again = snapshots(monkeypatch, state, tmp_path / f"again{number}", lambda path: finished(path, ""))
        assert contents(state) == expected
        for interrupted in again:
            visible = {name: text for name, text in contents(interrupted).items() if not name.startswith(".")}
            assert "run.json" not in visible or visible == expected
            finished(interrupted, "")
            assert contents(interrupted) == expected


@pytest.mark.parametrize("moves", range(6))
def test_ctrl_c_while_publishing_restores_the_earlier_result(out, monkeypatch, moves):
    run(out, "one", ["a.wav", "stale.wav"])
    before, replace, count = contents(out), Path.replace, itertools.count()

    def interrupted_replace(source, target):
        if next(count) == moves:
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted_replace)
    with pytest.raises(KeyboardInterrupt):
        run(out, "two", ["a.wav", "b.wav"], force=True)
    assert contents(out) == before


def test_force_replaces_only_what_plca_wrote_in_a_sub_folder(out):
    run(out, "one", ["clips/a.wav", "clips/edited.wav", "clips/stale.wav", "tiles/1.js"])
    for name in "edited", "own":
        (out / f"clips/{name}.wav").write_text(name)
    for fingerprint in "two", "three":
        record = run(out, fingerprint, ["clips/a.wav", "clips/edited.wav"], force=True)
        held = {"edited": "edited", "own": "own", "a": fingerprint, "edited.new": fingerprint}
        assert contents(out / "clips") == {f"{name}.wav": text for name, text in held.items()}
    assert record["xxh3"]["clips/a.wav"] == xxhash.xxh3_64_hexdigest(b"three")
    assert not (out / "tiles").exists()
    with pytest.raises(PlcaError, match="plca did not write"):
        run(out, "four", ["clips/own.wav"], force=True)


def test_nothing_is_written_or_removed_through_a_linked_sub_folder(out, tmp_path):
    run(out, "one", ["clips/a.wav"])
    (out / "clips").symlink_to((out / "clips").rename(tmp_path / "moved"))
    with pytest.raises(PlcaError, match="plca did not write"):
        run(out, "two", ["clips/b.wav"], force=True)
    run(out, "two", ["a.wav"], force=True)
    assert contents(tmp_path / "moved") == {"a.wav": "one"}


def test_a_file_in_place_of_a_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for path in tmp_path / "file", tmp_path / "file" / "take":
        with pytest.raises(PlcaError, match="-o"):
            run(path, "one", [], force=True)


def test_result_file_appears_whole_or_not_at_all(tmp_path):
    path = tmp_path / "new" / "voice.npz"
    with suppress(KeyboardInterrupt), result_file(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}
    for text in "one", "two":
        with result_file(path, force=True) as temporary:
            temporary.write_text(text)
        assert contents(path.parent) == {"voice.npz": text}
    with pytest.raises(PlcaError, match=r"exists.*--force"), result_file(path):
        pass
    with pytest.raises(PlcaError, match="a file is needed"), result_file(path.parent, force=True):
        pass


def test_require_space(out):
    require_space(out, 1)
    with pytest.raises(PlcaError, match="disk is too full"):
        require_space(out, 2**70)


def test_sync_takes_the_small_files_that_fit_its_time(tmp_path, monkeypatch):
    for name, size in {"huge": 2**36, "small": 1, "medium": 1000}.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_size))
    sync(tmp_path.iterdir(), 0)
    sync(tmp_path.iterdir(), 60)
    assert synced == [1, 1000]


def test_a_result_is_synced_before_it_is_published(out, monkeypatch):
    published = []
    monkeypatch.setattr(os, "fsync", lambda _: published.append((out / "a.wav").exists()))
    monkeypatch.setattr("plca_cli.io.results.staging.SYNC_SHARE", 1e9)
    run(out, "one", ["a.wav"])
    assert published == [False, False]  # the stem and run.json


@pytest.mark.parametrize(("platform", "there_at_close"), [("win32", True), ("linux", False)])
def test_windows_closes_the_lock_before_removing_it(tmp_path, monkeypatch, platform, there_at_close):
    seen, close = [], os.close
    with monkeypatch.context() as patch, lock.locked(tmp_path / "lock", tmp_path):
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "close", lambda descriptor: (seen.append((tmp_path / "lock").exists()), close(descriptor)))
    assert seen == [there_at_close] and not list(tmp_path.iterdir())
