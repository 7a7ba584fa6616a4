"""Tests of warpspin as it is installed, with nvcc, CMake and the shell: `make test-integration`."""

import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def run(*command, status=0, cwd=None, **settings):
    """Returns what the command printed, on both streams."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert status is None or done.returncode == status, done.stdout
    return done.stdout


def make(*arguments):
    return run("make", "-s", f"BUILD={os.environ.get('BUILD', 'build')}", *arguments, cwd=REPOSITORY, MAKEFLAGS="")


@pytest.fixture(scope="session", autouse=True)
def prefix(tmp_path_factory):
    """Installed for one prefix and then moved, so that whatever depends on its place fails every test."""
    folder = tmp_path_factory.mktemp("installed")
    make("install", f"DESTDIR={folder}/staged here", "PREFIX=/opt/warpspin")
    moved = (folder / "staged here/opt/warpspin").rename(folder / "moved é")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{moved / 'bin'}:{os.environ['PATH']}")
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.delenv("WARPSPIN", raising=False)
        yield moved


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
