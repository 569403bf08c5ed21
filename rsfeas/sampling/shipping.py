"""Sending a model to worker processes, once each, and running it there."""

import functools
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from rsfeas.errors import ModelError
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch
from rsfeas.models.python import Attempt
from rsfeas.models.user_code import explain, is_own
from rsfeas.sampling.pieces import attempt

MODELS_KEPT = 8

_LOCK = threading.Lock()
_models: dict[str, Simulator] = {}


def pack(model: Simulator) -> bytes:
    """The model, with the user's own modules copied in.

    Workers then run the code that this process loaded, though its files be edited or out of their
    reach. If those modules hold something that cannot be copied, workers import them instead.
    """
    own = [
        module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and module.__name__ == name
        if (file := vars(module).get("__file__")) and is_own(file)
    ]
    try:
        copy = _dumps(model, own)
    except Exception:
        try:
            copy = _dumps(model, [])
        except Exception as error:
            raise ModelError(
                f"The model cannot be sent to workers: {type(error).__name__}: {error}. "
                "Open files, locks and connections inside simulate, or use one worker."
            ) from error
    return pickle.dumps((getattr(model, "folder", None), copy))


def work(token: str, packed: bytes | None, piece: Batch) -> Attempt | None:
    """Runs in a worker. None says that this worker has yet to be sent the model."""
    with _LOCK:
        model = _models.pop(token, None)
        if model is None:
            if packed is None:
                return None
            try:
                model = _unpack(packed)
            except Exception as error:
                failure = ModelError(f"A worker could not load the model: {explain(error)}.")
                return Attempt(0, {}, 0.0, failure)
        _models[token] = model
        if len(_models) > MODELS_KEPT:
            del _models[next(iter(_models))]
    return attempt(model, piece)


def _unpack(packed: bytes) -> Simulator:
    folder, copy = pickle.loads(packed)
    if folder and folder not in sys.path:
        sys.path.insert(0, folder)
    return pickle.loads(copy)


def _dumps(model: Simulator, copied: list[ModuleType]) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            # functools.cache pickles by name, which a worker cannot look up in a script.
            if isinstance(item, functools._lru_cache_wrapper):
                return _cached, (item.__wrapped__, item.cache_parameters())
            # cloudpickle drops the file names that error messages quote.
            if isinstance(item, CodeType):
                return marshal.loads, (marshal.dumps(item),)
            return super().reducer_override(item)

    stream = io.BytesIO()
    with _LOCK:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in copied if module.__name__ not in registered]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            Pickler(stream).dump(model)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)
