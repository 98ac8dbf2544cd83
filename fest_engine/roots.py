"""The folders that work done for an assistant may touch. The command line and Python are not confined."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from fest_engine.errors import InputError

_roots: ContextVar[list[Path] | None] = ContextVar("roots", default=None)


@contextmanager
def confined(roots: list[Path] | None) -> Iterator[None]:
    """Keep this thread, and the jobs that it starts, inside real folders. An empty list is the visible home folder."""
    token = _roots.set(roots)
    try:
        yield
    finally:
        _roots.reset(token)


def current_roots() -> list[Path] | None:
    return _roots.get()


def starting_folder() -> Path:
    """Where relative paths start. A client may launch the server anywhere, so for it that is the first root."""
    roots = _roots.get()
    return Path.cwd() if roots is None else (roots or [Path.home()])[0]


def real_path(path: str | Path, folder: Path | None = None) -> Path:
    """The place that a path names once links and `..` are followed, if it may be used."""
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"This takes the path of a file, not a {type(path).__name__}. Save the data, and give its path."
        )
    try:
        given = folder / path if folder else starting_folder() / Path(path).expanduser()
        real = given.resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{str(path)[:200]!r} is not a usable path ({str(error)[:100]}). Check it.") from None
    if not is_allowed(real):
        where = ", ".join(map(str, _roots.get() or [])) or f"{Path.home()}, without its hidden folders"
        raise InputError(
            f"{str(path)[:200]} is outside the folders that FEST may use ({where}). Ask the user to move the file "
            "there, or to add its folder to FEST_ROOTS in the server's settings."
        )
    return real


def is_allowed(real: Path) -> bool:
    roots = _roots.get()
    if roots is None:
        return True
    if roots:
        return any(real.is_relative_to(root) for root in roots)
    home = Path.home().resolve()
    below_home = (place for place in (real, *real.parents) if home in place.parents)
    return real.is_relative_to(home) and not any(map(_is_hidden, below_home))


def _is_hidden(place: Path) -> bool:
    """By its name, or by the flag that hides Library on macOS and AppData on Windows."""
    try:
        found = place.stat()
    except OSError:
        found = None
    return bool(
        place.name.startswith(".")
        or getattr(found, "st_flags", 0) & stat.UF_HIDDEN
        or getattr(found, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    )
