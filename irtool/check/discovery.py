"""Finding the models among the paths that `irtool check` is given."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import PurePath

from irtool.formats.registry import SAVED_MODEL_FILES, format_by_suffix, saved_model_file

_SAVED_MODEL_METADATA = ("fingerprint.pb", "keras_metadata.pb")
_NAMES_IN_A_VERSION_FOLDER = ("model.savedmodel", "model.graphdef")


class Search:
    """`skipped` collects the files that are excluded or of a format that we only name, and `complaints` bad paths."""

    def __init__(self, excluded: Sequence[str]) -> None:
        self.skipped: list[str] = []
        self.complaints: list[str] = []
        self._excluded = [glob.removeprefix("./").rstrip("/") for glob in excluded]

    def models(self, path: str) -> list[str]:
        """A file is taken whatever its name. A folder is searched."""
        complaint_count = len(self.complaints)
        found = [path] if os.path.exists(path) and not os.path.isdir(path) else list(self._models_in(path))
        # A shell's `model/*` names the folders of variables and assets too.
        is_part_of_model = saved_model_file(os.path.dirname(os.path.abspath(path)))
        if not found and len(self.complaints) == complaint_count and not is_part_of_model:
            self.complaints.append(f"no model is in '{path}'")
        self.skipped += filter(self.is_excluded, found)
        return [model for model in found if not self.is_excluded(model)]

    def _models_in(self, path: str) -> Iterator[str]:
        for folder, subfolders, names in os.walk(path, onerror=self._cannot_open):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            if saved_model_file(folder):
                yield folder
                names = [name for name in names if name not in _SAVED_MODEL_METADATA]
            for name in sorted(names):
                format, file = format_by_suffix(name), os.path.join(folder, name)
                # Opening a named pipe would wait for ever. A broken link stays, to be reported.
                is_special = os.path.exists(file) and not os.path.isfile(file)
                if format is None or is_special or (name in SAVED_MODEL_FILES and os.path.exists(file)):
                    continue
                if format.read:
                    yield file
                else:
                    self.skipped.append(file)

    def _cannot_open(self, error: OSError) -> None:
        self.complaints.append(f"cannot open '{error.filename}': {error.strerror}")

    def is_excluded(self, model: str) -> bool:
        """A glob may match any run of a path's parts, so it can name a file, a folder or a whole path."""
        parts = PurePath((os.path.isdir(model) and saved_model_file(model)) or model).parts
        runs = (PurePath(*parts[start:stop]) for stop in range(1, len(parts) + 1) for start in range(stop))
        return any(fnmatch(run.as_posix(), glob) for run in runs for glob in self._excluded)


def earlier_version(model: str, searched: str, against: str) -> str:
    """What to compare a model with that was found at the path `searched`. Folders are paired file by file."""
    if not os.path.isdir(against):
        return against
    if saved_model_file(against) and (model == searched or not saved_model_file(searched)):
        return against
    name = os.path.basename(os.path.abspath(model)) if model == searched else os.path.relpath(model, searched)
    old = os.path.join(against, name)
    return old if os.path.exists(old) else _highest_version(old, is_served=_is_served(model)) or old


def gone_models(searched: str, against: str, excluded: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each model in the folder `against` that the folder `searched` lacks: where it should be, and where it was."""
    if not os.path.isdir(searched) or not os.path.isdir(against) or saved_model_file(against):
        return
    search = Search(excluded)
    for old in [] if saved_model_file(searched) else search.models(against):
        model = os.path.join(searched, os.path.relpath(old, against))
        is_there = saved_model_file(model) if os.path.isdir(model) else os.path.lexists(model)
        if not is_there and not search.is_excluded(model) and not _is_superseded(model, _is_served(old)):
            yield model, old


def _is_served(model: str) -> bool:
    return os.path.isdir(model) or os.path.basename(model) in _NAMES_IN_A_VERSION_FOLDER


def _split_at_version(model: str) -> tuple[PurePath, str, str]:
    """TensorFlow Serving keeps a model in `NAME/VERSION`, and Triton in `NAME/VERSION/model.savedmodel`."""
    path = PurePath(model)
    if path.name in _NAMES_IN_A_VERSION_FOLDER:
        return path.parent.parent, path.parent.name, path.name
    return path.parent, path.name, ""


def _highest_version(model: str, is_served: bool) -> str | None:
    """The version that a server picks among those beside `model`, which need not exist itself."""
    folder, version, name = _split_at_version(model)
    if not is_served or not version.isdecimal() or not os.path.isdir(folder):
        return None
    paths = [str(folder / each / name) for each in sorted(filter(str.isdecimal, os.listdir(folder)), key=int)]
    return next((path for path in reversed(paths) if saved_model_file(path) or os.path.isfile(path)), None)


def _is_superseded(model: str, is_served: bool) -> bool:
    highest = _highest_version(model, is_served)
    return highest is not None and int(_split_at_version(highest)[1]) >= int(_split_at_version(model)[1])
