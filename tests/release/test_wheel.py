"""What a user installs: the wheel, built from the sdist of a checkout that has been worked in."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
import yaml
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from tests.support.dbt_project import REPOSITORY

BUNDLED = ["dbt_project.yml", "examples/demo", "macros", "models", "prompts", "tests/dbt"]
LITTER = [
    ".env",
    "notes.txt",
    "lineage-demo/dbt_project.yml",
    "enrich/fivetran_lineage/__pycache__/errors.cpython-311.pyc",
    "examples/demo/.env",
    "examples/demo/.user.yml",
    "examples/demo/demo.duckdb",
    "examples/demo/dbt_packages/fivetran_lineage/dbt_project.yml",
    "examples/demo/logs/dbt.log",
    "examples/demo/package-lock.yml",
    "examples/demo/target/manifest.json",
    "models/.DS_Store",
]


def files_in(root, *paths):
    found = (file for path in paths for file in [root / path, *(root / path).rglob("*")])
    return {file.relative_to(root).as_posix() for file in found if file.is_file()}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    ignored = (REPOSITORY / ".gitignore").read_text().replace("/", "").split()
    folder = tmp_path_factory.mktemp("wheel") / "checkout"
    return shutil.copytree(REPOSITORY, folder, ignore=shutil.ignore_patterns(".git", *ignored))


@pytest.fixture(scope="module")
def sdist(checkout):
    worked_in = shutil.copytree(checkout, checkout.with_name("worked in"))
    for name in LITTER:
        (worked_in / name).parent.mkdir(parents=True, exist_ok=True)
        (worked_in / name).write_text("litter")
    (archive,) = SdistBuilder(str(worked_in)).build(directory=str(checkout.parent))
    with tarfile.open(archive) as opened:
        opened.extractall(checkout.parent, filter="data")
    return Path(archive.removesuffix(".tar.gz"))


def unpacked_wheel(source, folder):
    (archive,) = WheelBuilder(str(source)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def site(sdist, tmp_path_factory):
    return unpacked_wheel(sdist, tmp_path_factory.mktemp("installed"))


def python(site, script, *arguments):
    """With the wheel and its dependencies. -S keeps out the link to the checkout."""
    finished = subprocess.run(
        [sys.executable, "-S", "-c", script, *arguments],
        cwd=site.parent,
        env=os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"},
        capture_output=True,
        encoding="utf-8",
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_the_sdist_has_the_whole_project_and_no_litter(checkout, sdist):
    packed = files_in(sdist, ".")
    assert packed.isdisjoint(LITTER)
    wanted = ["constraints.txt", "docs", "enrich", "LICENSE", "Makefile", "tests", *BUNDLED]
    assert files_in(checkout, *wanted) - packed == set()


def test_the_wheel_has_the_code_and_all_that_is_bundled_and_no_more(checkout, sdist, tmp_path):
    wanted = files_in(checkout / "enrich", "fivetran_lineage")
    wanted |= {f"fivetran_lineage/bundle/{file}" for file in files_in(checkout, *BUNDLED)}
    # `pip install .` builds from the checkout itself.
    for source in (sdist, checkout.with_name("worked in")):
        site = unpacked_wheel(source, tmp_path / source.name)
        assert {file for file in files_in(site, ".") if ".dist-info/" not in file} == wanted


def test_the_command_and_the_dbt_package_have_one_version(site):
    (file,) = site.glob("*.dist-info/METADATA")
    version = yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["version"]
    assert message_from_bytes(file.read_bytes())["Version"] == version
    assert python(site, COMMAND, "--version").split()[-1] == version


#: As an installer writes it, from the wheel's entry point.
COMMAND = """
import importlib.metadata, os
(command,) = importlib.metadata.distribution("dbt-fivetran-lineage").entry_points
main = command.load()
assert main.__code__.co_filename.startswith(os.getcwd()), "not the wheel's code"
main()"""


def test_the_command_writes_the_portal_from_the_wheel(site, built_shop):
    page = site.parent / "page.html"
    python(
        site, COMMAND, "site", "--manifest", built_shop.root / "target/manifest.json", "-o", page
    )
    assert "stg_customers" in page.read_text()
    style = (REPOSITORY / "enrich/fivetran_lineage/web/front/style.css").read_text()
    assert style.strip() in page.read_text()


def test_the_demo_and_the_prompts_are_found_in_the_wheel(checkout, site, tmp_path):
    script = """
import json, pathlib, sys
from fivetran_lineage.io.files import bundled_root
from fivetran_lineage.pipeline.demo import copy_demo
copy_demo(pathlib.Path(sys.argv[1]))
print(json.dumps(str(bundled_root())))"""
    bundle = Path(json.loads(python(site, script, tmp_path)))
    assert bundle.is_relative_to(site)
    assert files_in(bundle, "prompts") == files_in(checkout, "prompts")
    assert files_in(checkout / "examples/demo", ".") <= files_in(tmp_path, ".")
    assert files_in(tmp_path / "vendor/fivetran_lineage", ".") == files_in(
        checkout, "dbt_project.yml", "macros", "models", "tests/dbt"
    )
