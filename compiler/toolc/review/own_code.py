"""Whether a package still has what its custom.py imports. Without it, no tool loads."""

import ast
from collections.abc import Iterator
from pathlib import Path
from symtable import symtable

_GENERATED = ("tools", "shapes", "lookups")


def lost_imports(package: Path) -> Iterator[str]:
    try:
        tree = ast.parse((package / "custom.py").read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for module, name in dict.fromkeys(_imports(tree)):
        if module.partition(".")[0] in _GENERATED and not _has(package, module, name):
            yield f"{module}.{name}"


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Also those that are read from a module, as in `shapes.ISSUE`."""
    bound = {}
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            for it in (it for it in node.names if it.name != "*"):
                yield node.module or "", it.name
                if node.module in (None, "tools"):
                    whole = f"{node.module or ''}.{it.name}".lstrip(".")
                    bound[it.asname or it.name] = whole
    for part in ast.walk(tree):
        match part:
            case ast.Attribute(ast.Name(name), attribute) if (
                name in bound and attribute.isupper()
            ):
                yield bound[name], attribute


def _has(package: Path, module: str, name: str) -> bool:
    place = package.joinpath(*module.split("."))
    if place.is_dir():
        return (place / name).exists() or (place / f"{name}.py").exists()
    try:
        source = place.with_suffix(".py").read_text("utf-8-sig")
        return name in symtable(source, module, "exec").get_identifiers()
    except (OSError, SyntaxError, ValueError):
        return False
