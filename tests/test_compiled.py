import os
import shutil
import subprocess
import sys

import pytest

from qrl.core.fingerprint import PACKAGE

CALLER = (
    "from qrl.callee import answer\nfrom qrl.core.compiled import kernel\n@kernel\ndef ask():\n    return answer()\n"
)
CALLEE = "from qrl.core.compiled import inline\n@inline\ndef answer():\n    return {}\n"


@pytest.mark.parametrize("cache", ["chosen", "per_user", None])
def test_an_upgrade_of_a_read_only_install_runs_the_new_kernels(tmp_path, cache):
    package = tmp_path / "qrl"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root from writing there
    (package / "caller.py").write_text(CALLER)
    variables = {
        "NUMBA_CACHE_DIR": str(tmp_path / "chosen") if cache == "chosen" else "",
        **dict.fromkeys(["XDG_CACHE_HOME", "HOME"], str(tmp_path / "per_user" if cache else blocked)),
    }
    for version in (1, 2):
        (package / "callee.py").write_text(CALLEE.format(version))
        command = [sys.executable, "-c", "from qrl.caller import ask; print(ask())"]
        assert int(subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables)) == version
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbc")} == {cache} - {None}


def test_two_nodes_can_compile_into_one_cache(tmp_path):
    """Each compiles another version of a kernel before either has seen the other's."""
    shutil.copytree(PACKAGE, tmp_path / "qrl", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "qrl" / "twice.py").write_text(
        "from qrl.core.compiled import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
    )

    def run(cache, program):
        command = [sys.executable, "-c", f"from qrl.twice import twice; print({program})"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run("first", "twice(1)")
    run("second", "twice(0.5)")
    shutil.copytree(tmp_path / "second", tmp_path / "first", dirs_exist_ok=True)
    assert run("first", "twice(3), twice(0.25), len(twice.stats.cache_hits)") == "6 0.5 2\n"


def test_a_kernel_that_was_loaded_before_an_edit_is_not_cached_as_the_new_one(tmp_path):
    shutil.copytree(PACKAGE, package := tmp_path / "qrl", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    edit = f"import qrl.callee; open('qrl/callee.py', 'w').write({CALLEE.format(22)!r}); "
    commands = ([sys.executable, "-c", first + "from qrl.caller import ask; print(ask())"] for first in (edit, ""))
    assert [int(subprocess.check_output(command, cwd=tmp_path)) for command in commands] == [1, 22]
