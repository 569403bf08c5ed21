"""Giving a saved study its replications back, and its model if that is still the one it ran on."""

from collections.abc import Mapping

import numpy as np

from rsfeas.core.compiled import Ints
from rsfeas.core.errors import InputError, ModelError
from rsfeas.models.base import Simulator
from rsfeas.models.fingerprint import same_python
from rsfeas.models.loading import SAVED_KINDS
from rsfeas.models.saved import SavedModel
from rsfeas.sampling.recheck import ORDINARY_IF_EDITED, Mismatch, Unrepeatable, recheck
from rsfeas.sampling.sampler import Interrupt, Sampler
from rsfeas.study.evidence import Evidence
from rsfeas.study.file import MAX_BYTES, MODEL, Arrays, Header, as_json_data, require_sound
from rsfeas.study.view import StudyView

CHANGED = "The model has changed since this study was saved"
WAYS_ON = (
    "Study.load(file) opens the study for reading, and its .restarted(model=model) asks the same "
    "question afresh."
)
FAILED = "model_failed"
"""The note that a study with no passes, of fidelities or duels, last ended with a failure."""
MENDED = "mended"
"""The note of what the guarantee assumes, once an edited model has gone on with earlier runs."""


class ModelChanged(InputError):
    """The stored replications are not shown to be this model's own."""


class MendableEvidence(Evidence):
    mended = ""
    """What every promise also assumes, once a mended model has gone on with earlier runs."""

    def dated(self, words: str) -> str:
        return super().dated(f"{words} {self.mended}" if words and self.mended else words)


def own_model(header: Header, arrays: Arrays, given: Simulator | None) -> Simulator | None:
    """The model that is given, or else the one in the file, unless that was code."""
    if header.needs_model:
        return given
    parts = {name.removeprefix(MODEL): arrays[name] for name in arrays if name.startswith(MODEL)}
    own = SAVED_KINDS[str(header.model["kind"])](header.model, parts)
    require_sound(own.names == header.systems, "its systems are not those of its model")
    if given and not header.describes(given):
        raise ModelChanged(
            f"{CHANGED}, so the stored replications are not its own. Without model=, the study "
            "opens with the model that it was made with."
        )
    return given or own


def stand_in(header: Header, model: Simulator | None) -> SavedModel:
    """What the study is read through, until a re-run shows that the model is unchanged."""
    saved = SavedModel(header.title, header.systems, header.model, header.libraries)
    if model:
        saved.ranges, saved.rarest = model.ranges, model.rarest
        saved.cost_outputs = model.cost_outputs
    if model and not header.needs_model:
        saved.systems, saved.noun, saved.axes = model.systems, model.noun, model.axes
        saved.current, saved.question = model.current, model.question
    return saved


def restore(sampler: Sampler, header: Header, arrays: Arrays) -> Ints:
    """Fill an empty store, and return each system's count when each pass began."""
    size, passes = len(header.systems), header.passes
    used, kept = (_array(arrays, name, np.int64, (size,)) for name in ("used", "kept"))
    before = _array(arrays, "before", np.int64, (len(passes), size))
    most = np.minimum(sampler.store.limit, MAX_BYTES)
    rising = (np.diff(np.vstack([before, used, kept, most]), axis=0, prepend=0) >= 0).all()
    require_sound(rising and used.sum() == header.replications, "its counts do not agree")
    numbers = [past.number for past in passes]
    require_sound(numbers == list(range(1, len(passes) + 1)), "its passes are out of order")
    for past in passes:
        for thresholds in filter(None, (past.thresholds, past.added)):
            header.settings.thresholds(thresholds)
    if sampler.store.runnable:
        outputs = {
            name: _array(arrays, f"outputs/{row}", np.float64, (int(kept.sum()),))
            for row, name in enumerate(header.outputs)
        }
        distinct = len(outputs) == len(header.outputs) >= kept.any()
        finite = all(np.isfinite(values).all() for values in outputs.values())
        require_sound(distinct and finite, "its outputs are not valid")
        sampler.restore(kept, used, outputs, header.set_aside)
    else:
        sampler.fetch(np.arange(size), used)
        sampler.store.use(np.arange(size), used)
    return before


def _array(arrays: Arrays, name: str, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
    require_sound(name in arrays, f"{name}.npy is missing")
    fits = (arrays[name].dtype, arrays[name].shape) == (dtype, shape)
    require_sound(fits, f"{name}.npy does not fit")
    return arrays[name]


def require_same_settings(study: StudyView, saved: StudyView) -> None:
    ours, theirs = study.settings.keywords, saved.settings.keywords
    for name in ours:
        if ours[name] != theirs[name]:
            was = "" if name in ("constraints", "objective") else f", {theirs[name]}"
            raise InputError(f"It is a study with another setting of {name}{was}.")


def require_same_question(study: StudyView, saved: StudyView) -> None:
    """As far as can be told without running the model."""
    if saved.model.names != study.model.names:
        raise InputError(f"It is a study of other {study.model.noun[1]}.")
    require_same_settings(study, saved)
    ours, theirs = study.model, saved.model
    if not saved.read_only:  # The file holds its model.
        is_same = as_json_data(ours.describe()) == as_json_data(theirs.describe())
        arrays = zip(ours.arrays().values(), theirs.arrays().values(), strict=False)
        if not is_same or any(one.tobytes() != other.tobytes() for one, other in arrays):
            raise ModelChanged(f"{CHANGED}.")


def require_earlier(saved: StudyView, study: StudyView) -> None:
    """That the study holds all the work of the saved one."""
    questions = [[past.question for past in one.passes] for one in (saved, study)]
    is_within = questions[0] == questions[1][: len(questions[0])]
    if not is_within or (saved.counts > study.counts).any() or not _same_runs(saved, study):
        raise InputError("It holds work that this study lacks, and this one has runs of its own.")


def _same_runs(saved: StudyView, study: StudyView) -> bool:
    return all(
        np.array_equal(saved.values(output, system), study.values(output, system, count))
        for system, count in enumerate(saved.counts.tolist())
        for output in saved.settings.outputs or saved.outputs
        if count
    )


def has_failed(study: StudyView) -> bool:
    """Whether its last run ended with a failure of code, which may have been mended since."""
    if study.model.describe().get("kind") in SAVED_KINDS:
        return False
    return study.passes[-1].ending == "failed" if study.passes else bool(study.notes.get(FAILED))


def mended_words(made: Ints) -> str:
    """Empty if every stored replication has been run again."""
    if made.max(initial=0) <= ORDINARY_IF_EDITED:
        return ""
    checked = int(np.minimum(made, ORDINARY_IF_EDITED).sum())
    return (
        f"The model failed after {made.sum():,} replications, and may have been edited since. At "
        f"least {checked:,} of them were run again and agreed. The guarantee assumes that the rest "
        "would too."
    )


def is_unchanged(
    sampler: Sampler, model: Simulator, interrupt: Interrupt, *, edited: bool = False
) -> bool:
    """True once a re-run agrees, and False if interrupted first. If `edited`, it is a longer one.

    Raises ModelChanged, whose message the stand-in keeps as its reason for being read-only.
    """
    saved = sampler.model
    assert isinstance(saved, SavedModel)
    try:
        if cause := visible_change(saved, model, edited):
            raise Mismatch(cause)
        return recheck(sampler, model, interrupt, edited=edited)
    except Unrepeatable as fault:
        reason = (
            f"Nothing can show that the model is still the one that this study ran on: {fault}. "
            "Take all of its randomness from rng."
        )
    except Mismatch as fault:
        reason = f"{CHANGED}: {fault}.{_upgrades(saved.libraries(), model.libraries())}"
    except ModelError as fault:
        upgrades = _upgrades(saved.libraries(), model.libraries())
        reason = f"The model no longer gives this study's replications. {fault}{upgrades}"
    saved.read_only = reason
    raise ModelChanged(reason)


def visible_change(saved: SavedModel, model: Simulator, edited: bool) -> str:
    """What can be seen to differ without running the model, if anything."""
    before, now = saved.describe(), model.describe()
    if model.names != saved.names:
        return "its systems are not the same, or not in the same order"
    if before.get("kind") != now["kind"]:
        return "it is another kind of model"
    digests = {saved.fingerprint, now.get("fingerprint", "")}
    if not edited and len(digests) > 1 and all(digests) and same_python(saved.libraries()):
        return "the code of its function has been edited"
    return ""


def _upgrades(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    changes = [
        f"{name} was {version} and is now {now[name]}"
        for name, version in before.items()
        if now.get(name, version) != version
    ]
    return f" The cause may be a library: {'; '.join(changes)}." if changes else ""
