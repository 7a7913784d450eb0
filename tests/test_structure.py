"""Rules on the shape of the source that ruff and import-linter cannot check."""

import ast
import re
from graphlib import TopologicalSorter

import grimp

from evidstat.workflows import options
from support import ROOT

SOURCES = sorted([*(ROOT / "evidstat").rglob("*.py"), *(ROOT / "cli").rglob("*.py")])


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph("evidstat", "evidstat_cli", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    del imports["evidstat.core.generics"]  # it hands each object up to the report, as R does
    assert set(TopologicalSorter(imports).static_order()) >= set(imports)  # a cycle would raise


def errors_raised():
    for file in (
        file for file in SOURCES if "app" not in file.relative_to(ROOT).parts
    ):  # it has fields
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "InputError":
                keywords = {keyword.arg: keyword.value for keyword in node.keywords}
                option = node.args[3] if len(node.args) > 3 else keywords.get("option")
                yield f"{file.relative_to(ROOT)}:{node.lineno}", ast.unparse(node), option


def test_an_error_that_names_a_flag_has_its_option_as_a_field():
    kinds = [kind for kind in vars(options).values() if hasattr(kind, "command")]
    known = {declared.name for kind in kinds for declared in kind.declarations()}
    naming = [(at, option) for at, text, option in errors_raised() if re.search("--[a-z]", text)]
    assert len(naming) > 50
    assert [at for at, option in naming if option is None] == []
    stated = {option.value for *_, option in errors_raised() if isinstance(option, ast.Constant)}
    assert stated - known == set()
