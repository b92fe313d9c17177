"""The package as users get it: a wheel, or a git URL, used outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from support.cli import REPOSITORY, command

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture
def tracked(tmp_path):
    """A repository of the files that are committed or about to be, and their names."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=REPOSITORY, capture_output=True, text=True).stdout.split("\0")[:-1]
    if not names:
        pytest.skip("needs a git checkout")
    names = [name for name in names if (REPOSITORY / name).exists()]
    for name in names:
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(REPOSITORY / name, tmp_path / "clone" / name, follow_symlinks=False)
    commit = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "All"]
    for words in (["init", "-q"], ["add", "-A"], commit):
        subprocess.run(["git", *words], cwd=tmp_path / "clone", check=True)
    return tmp_path / "clone", names


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_is_whole_and_runs_the_main_case(source, tracked, tmp_path):
    (clone, names), site = tracked, tmp_path / "site"
    requirement = f"git+file://{clone}"
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone], check=True)
        (requirement,) = tmp_path.glob("devval-*-py3-none-any.whl")
    subprocess.run([*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement], check=True)
    packaged = {path.name for path in (clone / "src/devval").iterdir() if path.is_symlink()}
    shutil.rmtree(clone)

    assert [
        name for name in names if name.split("/")[0] in packaged and not (site / "devval" / name).exists()
    ] == []
    result = command(site / "bin/devval", "run", "aclgraph_allgather", "--pes", 2, env={"PYTHONPATH": site})
    assert result.code == 0, result
    assert all(run["case_dir"].startswith(str(site)) for run in result.runs)
