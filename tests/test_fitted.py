"""The model comes out: `--model` and `plca_cli.fit`."""

import json
import pickle
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from click.testing import CliRunner

import plca_cli
from plca_cli import Label, PlcaError, UsageError, cli
from plca_cli.io.formats.model import FORMAT_VERSION, ModelWriter

RATE = 8000
TIME = np.arange(6 * RATE) / RATE
LOW, HIGH = (0.3 * np.sin(2 * np.pi * hz * TIME) * (turn == TIME // 1 % 3) for hz, turn in [(300, 0), (2000, 1)])
HISS = 0.01 * np.random.default_rng(0).standard_normal(len(TIME))
MIX = (LOW + HIGH + HISS * (TIME < 5.5)).astype(np.float32)  # it ends in digital silence
TASKS = {
    "components": ({"k": 2}, "separate -k 2"),
    "textbook": ({"k": 2, "solver": "em", "iterations": 20}, "separate -k 2 --solver em --iterations 20"),
    "percussive": ({"percussive": True}, "separate --percussive"),
    "sources": ({"sources": 2}, "separate --sources 2"),
    "named": ({"examples": {"low": "0-1"}}, "separate --example low=0-1"),
    "guided": ({"guide": [Label("low", 0, 1), Label("low", 3, 4)]}, "separate --guide labels.txt"),
    "denoise": ({"noise": "2.1-2.9"}, "denoise --noise 2.1-2.9"),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sf.write("mix.wav", MIX, RATE, "FLOAT")
    Path("labels.txt").write_text("0\t1\tlow\n3\t4\tlow\n")


def command(line):
    result = CliRunner().invoke(cli.plca, [*line.split(), "--json"], catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def fitted():
    return plca_cli.fit(MIX, RATE, 2)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_gives_its_factors_and_the_commands_stems(task):
    keywords, line = TASKS[task]
    command(f"{line} mix.wav --model")
    fitted = plca_cli.fit("mix.wav", **keywords)
    fitted.save("saved.npz")
    assert Path("saved.npz").read_bytes() == Path("separated/mix/model.npz").read_bytes()
    assert not list(Path().rglob(".*"))
    with np.load("saved.npz", allow_pickle=False) as model:
        for name in "spectra", "activations", "stem", "hz", "seconds", "rms":
            assert np.array_equal(model[name], getattr(fitted, name))
    assert fitted.spectra.shape[:2] == (len(fitted.hz), len(fitted.stem))
    assert fitted.activations.shape == (len(fitted.stem), len(fitted.seconds))
    assert np.allclose(fitted.activations.sum(0), 1, atol=1e-4) and fitted.activations.min() >= 0
    assert np.allclose(np.moveaxis(fitted.spectra, 1, 0).reshape(len(fitted.stem), -1).sum(1), 1, atol=1e-4)
    assert set(fitted.stem) <= set(fitted.names) and fitted.seconds[0] == 0 and 5.9 < fitted.seconds[-1] < 6

    stems, stretch = fitted.stems(), fitted.stems(start=3.3, end=4.25)
    for name, stem in stems.items():
        assert np.array_equal(stem, sf.read(f"separated/mix/{name}.wav", dtype="float32")[0])
        np.testing.assert_allclose(stretch[name], stem[26400:34000], atol=1e-3)


@pytest.mark.parametrize("solver, axes", [("fast", 3), ("em", 2)])
def test_factors_are_at_their_frequency_and_time(solver, axes):
    fitted = plca_cli.fit(MIX, RATE, 2, solver=solver)
    assert fitted.spectra.ndim == axes
    for name, hz, second in ("component-01", 300, 3.5), ("component-02", 2000, 4.5):
        frame = np.searchsorted(fitted.seconds, second)
        assert fitted.activations[fitted.stem == name, frame].sum() > 0.6
        strongest = fitted.spectra[:, fitted.activations[:, frame].argmax()].reshape(len(fitted.hz), -1).sum(1)
        assert fitted.hz[strongest.argmax()] == pytest.approx(hz, rel=0.05)
        assert fitted.rms[frame] == pytest.approx(0.3 / 2**0.5, rel=0.05)


def test_a_fitted_model_is_a_value():
    audio = MIX.copy()
    fitted = pickle.loads(pickle.dumps(plca_cli.fit(audio, RATE, 2)))
    kept = plca_cli.fit(audio, RATE, 2)
    audio[:] = 0
    assert np.array_equal(kept.stems()["component-01"], fitted.stems("mix.wav")["component-01"])
    other = fitted.stems(np.c_[LOW[::-1] + HIGH, HIGH])
    assert plca_cli.evaluate([other["component-01"][:, 0]], [LOW[::-1]])[0].si_sdr > 15
    with pytest.raises(ValueError, match="read-only"):
        kept.spectra[0] = 0


def test_a_stretch_may_run_over_either_end(fitted):
    whole = fitted.stems()["component-01"]
    np.testing.assert_allclose(fitted.stems(end=0.01)["component-01"], whole[:80], atol=1e-4)
    np.testing.assert_allclose(fitted.stems(start=5, end=99)["component-01"], whole[40000:], atol=1e-4)
    with pytest.raises(PlcaError, match=r"ends at 6\.00 s"):
        fitted.stems(start=6.01, end=None)


def test_what_a_model_does_not_suit_is_refused(fitted):
    for keywords, message in [({"audio": MIX, "rate": 16000}, "16000 Hz"), ({"start": 2, "end": 1}, "stretch")]:
        with pytest.raises(UsageError, match=message):
            fitted.stems(**keywords)
    with pytest.raises(UsageError, match="fitted recording alone"):
        plca_cli.fit(MIX, RATE, guide="labels.txt").stems(MIX)


def test_events_are_the_commands():
    command("separate mix.wav -k 3 --events --no-audio")  # one is for the hiss
    rows = [line.split("\t") for line in Path("separated/mix/labels.txt").read_text().splitlines()]
    events = plca_cli.fit(MIX, RATE, 3).events()
    assert [event.source for event in events] == [name for *_, name in rows]
    assert [event.start for event in events] == pytest.approx([float(row[0]) for row in rows], abs=1e-3)
    assert any(abs(event.start - 1) < 0.2 and abs(event.end - 2) < 0.2 for event in events)


def test_results_of_a_batch_gain_their_models():
    sf.write("other.wav", MIX[::-1], RATE)
    line = "separate mix.wav other.wav -k 2 -j 1"
    command(line)
    stem = Path("separated/mix/component-01.wav").stat().st_mtime_ns
    assert [(r["up_to_date"], "model.npz" in r["files"]) for r in command(f"{line} --model")] == [(False, True)] * 2
    Path("separated/other/model.npz").unlink()
    assert [record["up_to_date"] for record in command(f"{line} --model")] == [True, False]
    assert Path("separated/mix/component-01.wav").stat().st_mtime_ns == stem
    assert Path("separated/other/model.npz").exists()


def test_writing_takes_constant_memory():
    rows = np.random.default_rng(0).random((1000, 100), np.float32)
    tracemalloc.start()
    writer = ModelWriter(Path("model.npz"), {})
    for _ in range(50):
        writer.add({"activations": rows})
    writer.finish()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * rows.nbytes
    assert np.array_equal(np.load("model.npz")["activations"], np.tile(rows.T, 50))


def test_the_format_is_that_of_the_stored_file(fitted):
    fitted.save("new.npz")
    stored = Path(__file__).parent / "stored" / f"model-format-{FORMAT_VERSION}.npz"
    with np.load(stored) as old, np.load("new.npz") as new:
        assert (old["format"], old["format_version"]) == ("plca-model", FORMAT_VERSION)
        assert {name: (old[name].dtype, old[name].ndim) for name in old} == {
            name: (new[name].dtype, new[name].ndim) for name in new
        }


def test_a_notebook_shows_a_summary_and_each_plot_once(monkeypatch):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    from traitlets.config import Config

    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").absolute()))
    cells = [
        "import plca_cli\nfitted = plca_cli.fit('mix.wav', k=3, groups={'<b>$^$': [1]})\nfitted",
        "fitted.plot()",
        "figure = fitted.plot()\nprint(fitted)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    sockets = {"ip": "127.0.0.1"} if sys.platform == "win32" else {"transport": "ipc", "ip": "kernel"}
    nbclient.NotebookClient(notebook, timeout=120, config=Config(KernelManager=sockets)).execute()
    (summary,), (plot,), (printed, later_plot) = (cell.outputs for cell in notebook.cells)
    html = summary.data["text/html"]
    assert "<td>&lt;b&gt;$^$</td>" in html and "<td>rest</td>" in html and "data:image/png;base64,iVBOR" in html
    assert "mix.wav" in summary.data["text/plain"] and "energy" in printed.text
    assert plot.data["image/png"].startswith("iVBOR") and later_plot.data["image/png"].startswith("iVBOR")
