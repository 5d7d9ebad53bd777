import ast
import json
import re
import subprocess
import sys

import pytest

from qrl.config.schema import config_schema
from qrl.core.fingerprint import PACKAGE

ROOT = PACKAGE.parent
SOURCES = sorted(path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")


def layers():
    """As docs/architecture.md lists them."""
    table = (ROOT / "docs" / "architecture.md").read_text().split("## Layers")[1].split("##")[0]
    cells = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return [name.strip("` ").removesuffix(".py").rstrip("/") for cell in cells for name in cell.split(",")]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield node.module
        elif isinstance(node, ast.Import):
            # Cache keys follow only the form `from qrl... import`.
            assert not any(alias.name.startswith("qrl") for alias in node.names)
            yield from (alias.name for alias in node.names)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_each_layer_imports_only_those_above_it():
    order = layers()
    for path in SOURCES:
        used = {name.split(".")[1] for name in imports(path) if name.startswith("qrl.")}
        assert used <= set(order[: order.index(layer_of(path)) + 1]), path


@pytest.mark.parametrize("layer", ["planning", "structure", "abstraction", "simulation", "agents", "runs"])
def test_numerical_layers_know_nothing_of_plots_or_the_workflow(layer):
    used = {name.split(".")[0] for path in SOURCES if layer_of(path) == layer for name in imports(path)}
    assert not used & {"matplotlib", "snakemake", "pandas", "yaml"}


def test_planning_a_study_imports_no_slow_library():
    slow = "{'pandas', 'sklearn', 'matplotlib', 'seaborn', 'gymnasium', 'networkx'}"
    program = f"import sys, qrl.scheduling.cache; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs" / "config.schema.json").read_text()) == config_schema()


def test_the_config_reference_names_every_key():
    page, schema = (ROOT / "docs" / "config.md").read_text(), config_schema()
    keys = {key for model in [schema, *schema["$defs"].values()] for key in model["properties"]}
    assert {key for key in keys if f"`{key}`" not in page} == set()


def test_every_link_between_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                    page.name,
                    anchor,
                )
