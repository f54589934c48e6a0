"""The rules that import-linter cannot see."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest
from textual.app import App

import dsh_tui
from dsh_tui.ui.textual_internals import LeanApp

PACKAGE = Path(dsh_tui.__file__).parent
TREES = {str(path.relative_to(PACKAGE)): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
TAKE_A_TEMPLATE = {"msg": 1, "say": 1, "counted": 2, "say_counted": 2}
INTERNALS = "ui/textual_internals.py"


def nodes(kind, *, under=""):
    trees = ((name, tree) for name, tree in TREES.items() if name.startswith(under))
    return [(name, node) for name, tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def calls(*functions):
    return [(name, call) for name, call in nodes(ast.Call) if ast.unparse(call.func) in functions]


def test_nothing_is_found_by_a_computed_name():
    lookups = calls("getattr", "setattr", "hasattr")
    computed = [ast.unparse(call) for _, call in lookups if not isinstance(call.args[1], ast.Constant)]
    assert computed == ["setattr(namespace, self.dest, value)"]  # which is how argparse is given a value
    assert calls("import_module", "importlib.import_module", "__import__", "globals", "eval") == []


def test_every_template_is_a_literal_that_can_be_extracted():
    computed = [
        f"{name}:{call.lineno}"
        for name, call in calls(*TAKE_A_TEMPLATE)
        if name != "display/language.py"
        and not all(isinstance(each, ast.Constant) for each in call.args[: TAKE_A_TEMPLATE[call.func.id]])
    ]
    assert computed == []


def test_every_template_gets_the_values_that_it_names():
    for name, call in calls(*TAKE_A_TEMPLATE):
        templates = [each.value for each in call.args[:2] if isinstance(each, ast.Constant)]
        given = {each.arg for each in call.keywords} | {"count"}
        wanted = {field for each in templates for field in re.findall(r"(?<!\{)\{(\w+)", str(each))}
        assert None in given or wanted <= given, f"{name}:{call.lineno}"


def test_no_text_or_list_is_multiplied_by_a_condition():
    def is_condition(node):
        return isinstance(node, ast.Compare | ast.BoolOp) or ast.unparse(node).startswith(("bool(", "not "))

    products = [(name, node) for name, node in nodes(ast.BinOp) if isinstance(node.op, ast.Mult)]
    repeats = [
        (name, node) for name, node in products if isinstance(node.left, ast.List | ast.Constant | ast.JoinedStr)
    ]
    assert [f"{name}:{node.lineno}" for name, node in repeats if is_condition(node.right)] == []


def test_one_module_has_all_of_textuals_private_names():
    imports = [name for name, node in nodes(ast.ImportFrom) if re.match(r"textual.*\._", node.module or "")]
    assert set(imports) == {INTERNALS}
    private = {each for each in vars(App()) | vars(App) if re.match("_[a-z]", each)}
    used = [(name, node.attr) for name, node in nodes(ast.Attribute, under="ui/") if node.attr in private]
    of_apps = {name for name, _ in used if name in ("ui/app.py", "ui/window.py", INTERNALS)}
    assert of_apps == {INTERNALS}


@pytest.mark.parametrize("name", ["_display", "_handle_exception", "_driver", "_notifications"])
def test_textual_still_has_the_private_names_that_we_use(name):
    assert hasattr(App(), name) and hasattr(LeanApp(ansi_color=None), name)


def test_every_module_can_be_imported():
    """A lazy import hides a wrong name until its first use."""
    for name in TREES.keys() - {"__main__.py"}:
        module = import_module("dsh_tui." + name.removesuffix(".py").replace("/", "."))
        for node in TREES[name].body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dsh_tui"):
                assert all(hasattr(module, each.asname or each.name) for each in node.names)
