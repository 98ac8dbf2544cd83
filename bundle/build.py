"""Pack the bundle for Claude Desktop: the manifest and the project's source, which uv installs on the user's computer.

python bundle/build.py [OUT]    (dist/fest.mcpb unless given)
"""

import sys
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]


def build(out: Path) -> None:
    files = [*PROJECT.glob("LICENSE*"), PROJECT / "pyproject.toml", PROJECT / "README.md"]
    files += sorted(file for package in ("fest_engine", "server") for file in (PROJECT / package).rglob("*"))
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        bundle.write(PROJECT / "bundle" / "manifest.json", "manifest.json")
        for file in files:
            name = file.relative_to(PROJECT)
            if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
                bundle.write(file, name)


if __name__ == "__main__":
    build(out := Path(sys.argv[1]) if sys.argv[1:] else PROJECT / "dist" / "fest.mcpb")
    print(out)
