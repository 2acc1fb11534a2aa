"""A missing library is named with its extra. `scripts/check-package` tries real installations."""

import ast
import os
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mathstation.runtime import extras, sandbox
from support import CERTIFICATES, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
MAIN = CERTIFICATES / "kissing604.json"


def libraries(extra):
    for requirement in map(Requirement, EXTRAS[extra]):
        if requirement.name == "mathstation":
            for included in requirement.extras:
                yield from libraries(included)
        else:
            yield canonicalize_name(requirement.name)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Metadata that agrees with pyproject.toml, however old the installation is."""
    (folder := tmp_path / "mathstation-0.dist-info").mkdir()
    lines = [f"Requires-Dist: {r} ; extra == '{e}'" for e, listed in EXTRAS.items() for r in listed]
    (folder / "METADATA").write_text("\n".join(["Name: mathstation", *lines]))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT / "python")]))
    monkeypatch.chdir(tmp_path)
    return folder


ABSENT = """import sys
class Absent:
    def find_spec(name, *_):
        if name == {!r}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)
sys.meta_path.insert(0, Absent)
"""


def without(module, program):
    command = [sys.executable, "-c", ABSENT.format(module) + program]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def assert_installs(message, extra):
    assert f"the extra '{extra}'" in message
    words = shlex.split(message.splitlines()[-1])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert {Requirement(word).name for word in words[4:]} == set(libraries(extra))


@pytest.mark.parametrize(
    ("module", "line", "extra"),
    [
        ("numpy", "mathstation find kissing -o out.json", "find"),
        ("numpy", "mathstation run kakeya --dir run", "station"),
        ("numpy", "srharness fit table.csv", "fit"),
        ("litellm", "srharness fit table.csv --model a/b", "models"),
        ("pyarrow", "mathstation run table.csv --dir run", "fit"),
    ],
)
def test_a_command_names_its_extra(module, line, extra):
    name, *words = line.split()
    done = without(module, f"from {name}.cli import main; sys.exit(main({words}))")
    assert done.returncode == 2
    assert done.stderr.startswith(f"{name}: {module} is not installed")
    assert_installs(done.stderr, extra)
    assert not os.path.exists("run") and not os.path.exists("runs")


@pytest.mark.parametrize(
    ("module", "program", "extra"),
    [
        ("numpy", "import mathstation; mathstation.find('kissing')", "find"),
        ("matplotlib", "from mathstation import plot", "find"),
        ("tomli_w", "from mathstation import Station", "station"),
        ("flint", "import mathstation; mathstation.find('jacobian')", "find"),
        ("sympy", "import srharness; srharness.Expression('x').sympy()", "fit"),
        (
            "litellm",
            "from mathstation.runtime.models import *; "
            "LiteModel(ModelSettings(name='a/b')).complete(Request([user('Hello')]))",
            "models",
        ),
    ],
)
def test_python_names_the_extra(module, program, extra):
    assert_installs(without(module, program).stderr, extra)


def test_an_experiment_names_the_extra():
    program = b"import sys; sys.path.clear(); import cvxpy"
    outcome = sandbox.run_python({sandbox.MAIN: program}, sandbox.Limits(), confined=False)
    assert_installs(outcome.output, "station")


@pytest.mark.parametrize("module", ["torch", "pytest", "mathstation", "numpy.nothing", ""])
def test_no_advice_is_given_for_what_no_extra_installs(module):
    assert extras.advice(module) is None


def test_an_environment_made_by_uv_gets_a_command_for_uv(installed):
    (installed / "INSTALLER").write_text("uv")
    assert f"uv pip install --python {shlex.quote(sys.executable)} " in extras.advice("litellm")


def test_every_imported_library_is_declared_and_has_advice():
    imported = set()
    for file in (ROOT / "python").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    base = {Requirement(text).name for text in PROJECT["dependencies"]} | {"pydantic_core"}
    optional = imported & metadata.packages_distributions().keys() - base
    optional -= {"mathstation", "srharness", *sys.stdlib_module_names}
    assert "numpy" in optional
    assert [module for module in optional if not extras.advice(module)] == []
