import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.conftest import ROOT


def canonical(name):
    return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")


def test_every_library_that_we_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(map(canonical, project["dependencies"] + extras["spark"] + extras["spacy"]))
    imported = set()
    for path in (ROOT / "gtsense").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    libraries, providers = imported - sys.stdlib_module_names - {"gtsense"}, packages_distributions()
    assert "mlflow" in libraries
    assert [
        name for name in libraries if declared.isdisjoint(map(canonical, providers.get(name, [name])))
    ] == []
