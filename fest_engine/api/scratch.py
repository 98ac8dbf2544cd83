"""What lets a prediction job go on after a crash: its folder of finished chunks, and stamps of its files."""

import hashlib
from pathlib import Path

from fest_engine.bank import Bank
from fest_engine.data.workbooks import file_and_sheet


def scratch_folder(bank: Bank, target: Path) -> Path:
    return target.with_name(f".fest-{_digest(bank.path, target.name)}")


def stamp(place: Path, without: Path | None = None) -> str:
    """Changes whenever a file does, or a visible file of a folder."""
    inside = sorted(place.rglob("*")) if without and place.is_dir() else []
    files = [file for file in inside if file != without and "/." not in f"/{file.relative_to(place).as_posix()}"]
    stats = ((file.name, file.stat()) for file in files or [file_and_sheet(place)[0]] if file.is_file())
    return _digest(*((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats))


def _digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
