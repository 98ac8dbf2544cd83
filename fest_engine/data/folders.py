"""A folder of images or posts as a table."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from fest_engine.data import limits
from fest_engine.data.cells import listed
from fest_engine.data.images import IMAGE_SUFFIXES
from fest_engine.data.schema import IMAGE, TEXT, Split
from fest_engine.errors import InputError
from fest_engine.roots import is_allowed

PATH, LABEL, SPLIT = "path", "label", "split"
POST_SUFFIXES = (".txt", ".md")
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}


def folder_rows(folder: Path, read_text: Callable[[Path], str], notes: list[str]) -> list[dict[str, str]]:
    """One row for each image, with its caption, or for each post. Sub-folders give the split and the label."""
    folder = folder.resolve()
    files = sorted(path for path in folder.rglob("*") if _is_visible(path.relative_to(folder)) and path.is_file())
    limits.check_shape(len(files), 0, folder.name)
    # A link out of the folder would read something that the user did not point at.
    inside = [path for path in files if (real := path.resolve()).is_relative_to(folder) and is_allowed(real)]
    images = [path for path in inside if path.suffix.lower() in IMAGE_SUFFIXES]
    posts = [path for path in inside if path.suffix.lower() in POST_SUFFIXES and path.stem.lower() != "readme"]
    by_stem = {path.with_suffix(""): path for path in posts}
    captions = {image: post for image in images if (post := by_stem.get(image.with_suffix("")) or by_stem.get(image))}
    lone = sorted(set(posts) - set(captions.values()))
    # A few files of the other sort are strays, such as a licence among photos or a logo among posts.
    if 4 * len(lone) < len(images):
        lone = []
    elif 4 * len(images) < len(lone) and not captions:
        images = []
    if not images and not lone:
        raise InputError(f"{folder} holds no images and no .txt or .md files. For a table, give the file's own path.")
    if strays := sorted(set(files) - {*images, *lone, *captions.values()}):
        names = listed((path.relative_to(folder).as_posix() for path in strays), 5)
        notes.append(f"Skipped {len(strays):,} file(s) that are not samples: {names}.")

    samples = sorted(images + lone)
    parents = [path.relative_to(folder).parts[:-1] for path in samples]
    tops = {parts[0].lower() for parts in parents if parts}
    has_splits = tops <= SPLIT_NAMES.keys() and any(len(parts) > 1 for parts in parents)
    rows = []
    for path, parts in zip(samples, parents, strict=True):
        row = {PATH: path.relative_to(folder).as_posix()}
        is_image = path.suffix.lower() in IMAGE_SUFFIXES
        if is_image:
            row[IMAGE] = str(path)
        if post := captions.get(path) if is_image else path:
            row[TEXT] = read_text(post).replace("\r\n", "\n").strip()
        rows.append(row | dict(zip((SPLIT, LABEL) if has_splits else (LABEL,), parts, strict=False)))
    return rows


def _is_visible(relative: Path) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in relative.parts)
