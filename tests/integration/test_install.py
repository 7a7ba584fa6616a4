"""What `make install`, `make dist` and `make deb` give, and the man page and completion."""

import os
import re
import tarfile
from pathlib import Path

import pytest
from conftest import REPOSITORY, make, run

BUILD = REPOSITORY / os.environ.get("BUILD", "build")


def version():
    return run("warpspin", "--version").split()[1]


def commands():
    listed = re.findall(r"^  (\w+) ", run("warpspin", "--help").split("commands:")[1].split("\n\n")[0], re.M)
    assert {"check", "capture"} <= set(listed)
    return listed


def flags(command):
    return set(re.findall(r"^  (--[\w-]+)", run("warpspin", command, "--help"), re.M))


def files(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if not path.is_dir()}


def test_uninstall_removes_all_that_was_installed_and_nothing_else(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/other").touch()
    make("install", f"PREFIX={tmp_path}")
    assert {"bin/warpspin", "share/doc/warpspin/LICENSE", "share/doc/warpspin/NOTICE"} <= files(tmp_path)
    make("uninstall", f"PREFIX={tmp_path}")
    assert files(tmp_path) == {"bin/other"}


def test_the_deb_holds_a_working_program():
    make("deb")
    package = BUILD / f"warpspin_{version()}_{run('dpkg', '--print-architecture').strip()}.deb"
    assert re.search(r"libxml2.*, spin", run("dpkg-deb", "--field", package, "Depends"))
    run("dpkg-deb", "--extract", package, "root")
    example = "root/usr/share/doc/warpspin/examples/ssd/{}.ptx"
    for variant, status in [("early_free", 1), ("fixed", 0)]:
        run("root/usr/bin/warpspin", "check", example.format(variant), "--block=384", "--arg=2=3", status=status)


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="this is no git checkout")
def test_the_archive_has_every_source_of_the_installation():
    make("dist")
    with tarfile.open(BUILD / f"warpspin-{version()}.tar.gz") as archive:
        archive.extractall(filter="data")
    assert "/usr/local/bin" in run("make", "--dry-run", "install", cwd=f"warpspin-{version()}", MAKEFLAGS="")


def test_the_man_page_has_every_flag_of_every_command(prefix):
    page = prefix / "share/man/man1/warpspin.1"
    assert run("groff", "-man", "-ww", "-z", "-Tutf8", page) == ""
    text = run("groff", "-man", "-Tascii", "-P-cbou", page)
    for command in commands():
        section = text.split(f"\nWARPSPIN {command.upper()}\n")[1].split("\nWARPSPIN ")[0]
        assert flags(command) <= set(re.findall(r"^ +(--[\w-]+)", section, re.M))


def test_completion_offers_commands_flags_and_choices(prefix):
    def offered(*words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _warpspin "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
        path = prefix / "share/bash-completion/completions/warpspin"
        return set(run("bash", "-c", script, path, "warpspin", *words).split())

    assert offered("") == {*commands(), "--help", "--version"}
    for command in commands():
        assert offered(command, "--") == flags(command)
    assert offered("check", "--format", "j") == {"json", "junit"}
    assert offered("check", "--search", "f") == {"full"}
    assert offered("check", "--assume", "fresh") == {"fresh-parity"}
    assert offered("check", "kern") == offered("capture", "--", "./program", "--") == set()
