"""The record of a run: what run.json, --json, the closing table and the report all read."""

import platform
from dataclasses import asdict

import numpy as np

from ..io.formats.run import Record
from ..settings import VERSION
from .recordings import Recording
from .request import Request
from .survey import Survey


def describe_run(recording: Recording, request: Request, survey: Survey) -> Record:
    separator, grid, info = survey.separator, survey.separator.grid, recording.info
    record: Record = {
        "task": request.task.name,
        "command": list(request.command),
        "input": {"path": recording.name, "rate": info.rate, "channels": info.channels, "samples": survey.samples},
        "settings": asdict(request.settings),
        "analysis": {
            **grid.analysis._asdict(),
            "window_samples": grid.transform.window,
            "hop_samples": grid.transform.hop,
            "bands": grid.bands,
        },
        "stems": [
            {"name": name, "file": None, **description}
            for name, description in zip(separator.names, survey.descriptions(), strict=True)
        ],
        "log_likelihood": list(separator.log_likelihood),
        **separator.facts,
        "notes": list(separator.notes),
        "warnings": list(dict.fromkeys([*recording.warnings, *request.warnings])),
        "versions": {"plca": VERSION, "python": platform.python_version(), "numpy": np.__version__},
    }
    own, stems = request.everywhere, record["stems"]
    record["stems"], added = stems[: len(own.stems)], stems[len(own.stems) :]  # a rest that --during adds
    if request.task.remarks:
        request.task.remarks(record, own, survey)
    record["stems"] += [stem | {"character": "untouched"} for stem in added]
    return record
