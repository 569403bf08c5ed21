"""The study file: a ZIP of one JSON document and NumPy arrays. See docs/formats.md.

It holds data only. Evidence is a function of the stored replications, so it is not saved but
worked out again, and a loaded study continues exactly as the unsaved one would have.
"""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import Field, JsonValue

from rsfeas import validation
from rsfeas.errors import InputError, RsfeasError
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.table import TableModel
from rsfeas.results import Pass
from rsfeas.sampling.recheck import check_same_model
from rsfeas.settings import Settings
from rsfeas.study import File, Study
from rsfeas.version import VERSION

FORMAT = "rsfeas study"
FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30
MAX_HEADER_BYTES = 64 * 2**20
_HEADER = "study.json"
_MODEL = "model/"

Arrays = dict[str, np.ndarray]


class Header(validation.Settings):
    format: str
    version: int = Field(ge=1)
    written_by: str
    title: str
    model: dict[str, JsonValue]
    systems: list[str]
    outputs: list[str]
    settings: Settings
    budget: int
    replications: int
    edited: list[str]
    passes: list[Pass]
    notes: dict[str, JsonValue]


def write_study(study: Study, target: File) -> None:
    header, arrays = _snapshot(study)
    document = header.model_dump_json(indent=1).encode()
    size = sum(array.nbytes for array in arrays.values()) + len(document)
    if size > MAX_BYTES or len(document) > MAX_HEADER_BYTES:
        raise InputError(
            f"The study is too large to save: {size / 2**30:.1f} GB, over the 4 GB limit."
        )
    try:
        with _writing(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_HEADER, document)
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    except OSError as error:
        raise InputError(f"The study could not be saved: {error.strerror}.") from error


def read_header(source: File) -> Header:
    """Everything but the replications, which is enough to list a study."""
    with _reading(source) as archive:
        return _header(archive)


def read_study(source: File, model: Simulator | None = None, **execution: Any) -> Study:
    with _reading(source) as archive:
        header, arrays = _header(archive), {}
        for name in set(archive.namelist()) - {_HEADER}:
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member)
                # The checksum is verified only on reading to the end.
                _require(not member.read(1), f"{name} is longer than it says")
    settings = {field.name: getattr(header.settings, field.name) for field in fields(Settings)}
    study = Study(_model(header, arrays, model), **settings, budget=header.budget, **execution)
    _restore(study, header, arrays)
    if study.sampler.store.runnable:
        check_same_model(study.sampler)
    return study


def _snapshot(study: Study) -> tuple[Header, Arrays]:
    store, model = study.sampler.store, study.model
    with store.lock:
        # What a cheap model simulated ahead is quicker to make again than to save.
        kept = (store.used if model.cheap else store.made).copy()
        arrays = {"used": store.used.copy(), "kept": kept}
        arrays["before"] = np.array(study.stored_before, dtype=np.int64).reshape(-1, len(store))
        outputs = list(store.outputs)
        if isinstance(model, TableModel):
            arrays |= {_MODEL + name: array for name, array in model.arrays().items()}
        else:
            arrays["outputs"] = store.packed(kept)
        data = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "written_by": f"rsfeas {VERSION}",
            "title": model.title,
            "model": model.describe(),
            "systems": model.names,
            "outputs": outputs,
            "settings": study.settings,
            "budget": study.budget,
            "replications": study.replications,
            "edited": sorted(study.evidence.edited),
            "passes": study.passes_so_far(),
            "notes": study.notes,
        }
        return validation.validated(Header, data, "The study cannot be saved"), arrays


@contextmanager
def _writing(target: File) -> Iterator[IO[bytes]]:
    """A path is replaced only by a complete file, so a crash leaves the earlier one whole."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    path = Path(target).resolve()
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def _reading(source: File) -> Iterator[zipfile.ZipFile]:
    try:
        if isinstance(source, str | os.PathLike):
            size = Path(source).stat().st_size
        else:
            size = source.seek(0, os.SEEK_END)
        if size > MAX_BYTES + 2**20:
            raise InputError(f"The file is too large: {size / 2**30:.1f} GB, over the 4 GB limit.")
        try:
            archive = zipfile.ZipFile(source)
        except zipfile.BadZipFile:
            raise InputError("This is not a study file, or it was truncated.") from None
        with archive:
            if _HEADER not in archive.namelist():
                raise InputError(f"This is not a study file: it holds no {_HEADER}.")
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES + 2**20:
                raise InputError("The file is too large: it unpacks to over the 4 GB limit.")
            yield archive
    except RsfeasError:
        raise
    except OSError as error:
        raise InputError(f"The study file could not be read: {error.strerror or error}.") from None
    except Exception as error:  # The ZIP, JSON and array readers raise many kinds on damaged bytes.
        raise InputError(f"The study file is damaged: {error}.") from None


def _header(archive: zipfile.ZipFile) -> Header:
    _require(archive.getinfo(_HEADER).file_size <= MAX_HEADER_BYTES, f"{_HEADER} is too large")
    data = json.loads(archive.read(_HEADER))
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"This is not a study file: its {_HEADER} is another program's.")
    if isinstance(data.get("version"), int) and data["version"] > FORMAT_VERSION:
        raise InputError(
            f"The study was saved by a newer rsfeas, in format version {data['version']}. This one "
            f"reads up to version {FORMAT_VERSION}. Upgrade rsfeas to open it."
        )
    return validation.validated(Header, data, "The study file is damaged")


def _model(header: Header, arrays: Arrays, given: Simulator | None) -> Simulator:
    saved: Simulator
    kind = header.model.get("kind")
    if kind == "table":
        rows = {name.removeprefix(_MODEL): arrays[name] for name in arrays if _MODEL in name}
        saved = TableModel.restore(header.model, rows)
    elif kind == "inventory":
        saved = InventoryModel.from_description(header.model)
    elif given is None:
        raise InputError(
            f"This study ran on a Python model, {header.title!r}, and a study file holds no code. "
            "Give the model again: Study.load(file, model=…), or start rsfeas with its .py file."
        )
    else:
        saved = given
    if given and (given.describe() != header.model or given.names != header.systems):
        raise InputError(
            "The model has changed since this study was saved, so the stored replications are not "
            "its own. Start a new study, or restore the model."
        )
    _require(saved.names == header.systems, "its systems are not those of its model")
    return saved


def _restore(study: Study, header: Header, arrays: Arrays) -> None:
    sampler, size = study.sampler, len(header.systems)
    used, kept = (_array(arrays, name, np.int64, (size,)) for name in ("used", "kept"))
    before = _array(arrays, "before", np.int64, (len(header.passes), size))
    most = np.minimum(sampler.store.limit, MAX_BYTES)
    in_range = (before >= 0) & (before <= used)
    _require(in_range.all() and ((used >= 0) & (used <= kept) & (kept <= most)).all(), "bad counts")
    if sampler.store.runnable:
        values = _array(arrays, "outputs", np.float64, (len(header.outputs), int(kept.sum())))
        distinct = len(set(header.outputs)) == len(header.outputs) >= kept.any()
        _require(distinct and np.isfinite(values).all(), "its outputs are not valid")
        sampler.restore(kept, used, dict(zip(header.outputs, values, strict=True)))
    else:
        sampler.fetch(np.arange(size), used)
        sampler.store.use(np.arange(size), used)
    for past in header.passes:
        if past.thresholds:
            study.evidence.thresholds(past.thresholds)
    study.restore_passes(list(zip(header.passes, before, strict=True)), header.edited)
    study.notes = dict(header.notes)


def _array(arrays: Arrays, name: str, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
    _require(name in arrays, f"{name}.npy is missing")
    _require((arrays[name].dtype, arrays[name].shape) == (dtype, shape), f"{name}.npy does not fit")
    return arrays[name]


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise InputError(f"The study file is damaged: {cause}.")
