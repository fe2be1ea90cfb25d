"""The version that pyproject.toml gives a package. A build tool runs this file alone."""

from hashlib import sha256
from pathlib import Path


def version() -> str:
    """It follows the contents, since pip keeps an installed copy of the same version."""
    package, digest = Path(__file__).parents[1], sha256()
    # The manifest holds a digest of each file that is not Python.
    for path in sorted([package / "manifest.json", *package.rglob("*.py")]):
        parts = path.relative_to(package).parts
        if not any(it.startswith(".") or it == "site-packages" for it in parts):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"0+h{digest.hexdigest()[:12]}"
