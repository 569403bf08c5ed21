"""Where the dashboard's files are, in a checkout and in an installed wheel, and the user's own."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
_INSTALLED = _PACKAGE / "dashboard"

DASHBOARD = _INSTALLED if (_INSTALLED / "app.py").exists() else _PACKAGE.parent
SAMPLES = DASHBOARD / "sample_models"


def data_folder() -> Path:
    given = os.environ.get("RSFEAS_DATA_DIR")
    return Path(given or platformdirs.user_data_dir("rsfeas", appauthor=False)).expanduser()


def make_private(*folders: Path) -> None:
    """Name each level from the outermost, since unnamed parents get the default permissions."""
    for folder in folders:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
