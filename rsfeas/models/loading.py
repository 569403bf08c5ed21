"""Finding a model by a sample's name or a file's path."""

import os
from pathlib import Path

from rsfeas.errors import InputError, unknown_name
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.model_file import read_model_file
from rsfeas.paths import SAMPLES

SUFFIXES = (".toml", ".py")


def sample_models() -> dict[str, Path]:
    """The file of each sample, by name."""
    paths = sorted(path for suffix in SUFFIXES for path in SAMPLES.glob(f"[!_.]*{suffix}"))
    return {path.stem: path for path in paths}


def model_path(name_or_path: str | os.PathLike[str]) -> Path:
    """The file that a sample's name or a path stands for."""
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"A model is given by a sample's name or a path, not {name_or_path!r}.")
    samples, path = sample_models(), Path(name_or_path)
    if str(name_or_path) in samples:
        return samples[str(name_or_path)]
    if not path.suffix and len(path.parts) <= 1:
        raise unknown_name("sample model", str(name_or_path), samples)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a model file: its name must end in .toml or .py.")
    return path


def load_model(name_or_path: str | os.PathLike[str]) -> Simulator:
    """A sample by its name, a .toml model file, or a .py model, whose code is run."""
    path = model_path(name_or_path)
    if path.suffix.lower() == ".py":
        from rsfeas.models.python_file import load_python_model

        return load_python_model(path)
    return InventoryModel(read_model_file(path))
