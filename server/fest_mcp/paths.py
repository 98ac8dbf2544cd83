"""The folders that tools may read and write."""

from pathlib import Path

import fest_engine as fest


def allowed(path: str) -> Path:
    """The real place that a path names, if it is inside FEST_ROOTS."""
    given, home = Path(path.strip()).expanduser(), Path.home().resolve()
    roots = fest.load_settings().root_folders
    # A client may start the server in any folder, so a relative path starts from the first root.
    real = ((roots or [home])[0] / given).resolve()
    if any(real.is_relative_to(root) for root in roots):
        return real
    if not roots and real.is_relative_to(home) and not any(p.startswith(".") for p in real.relative_to(home).parts):
        return real
    where = ", ".join(map(str, roots)) or f"{home}, without its hidden folders"
    raise fest.InputError(
        f"{path} is outside the folders that FEST may use ({where}). Ask the user to move the file there, or to add "
        "its folder to FEST_ROOTS in the server's settings."
    )
