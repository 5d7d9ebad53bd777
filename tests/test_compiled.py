import os
import shutil
import subprocess
import sys

import pytest

from qrl.fingerprint import PACKAGE

CALLER = "from qrl.callee import answer\nfrom qrl.compiled import kernel\n@kernel\ndef ask():\n    return answer()\n"
CALLEE = "from qrl.compiled import inline\n@inline\ndef answer():\n    return {}\n"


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
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")} == {cache} - {None}
