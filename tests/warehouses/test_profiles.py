"""Profiles are read as dbt reads them, with dbt's own renderer as the oracle."""

import os

import duckdb
import pytest
import yaml
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.warehouses.profiles import Target, read_target

OUTPUT = {
    "path": "{{ env_var('DATA') }}/{{ env_var('UNSET', 'main') | upper }}.duckdb",
    "threads": "{{ env_var('THREADS') | as_number }}",
    "port": "{{ env_var('THREADS') }}",
    "keep_open": "{{ (env_var('THREADS') == '4') | as_bool }}",
    "schema": "{% if env_var('THREADS') | int > 2 %}big{% else %}small{% endif %}",
    "role": "{{ var('role', 'reader') }}",
    "token": "{{ env_var('DBT_ENV_SECRET_TOKEN') }}",
    "password": "p{{ss",
    "extensions": "{{ ['a', 'b'] | as_native }}",
    "attach": [{"path": "{{ env_var('DATA') }}/raw.duckdb", "read_only": True}],
}


@pytest.fixture
def project_dir(tmp_path, monkeypatch):
    for name, value in {"DATA": "/data", "THREADS": "4", "DBT_ENV_SECRET_TOKEN": "t0k"}.items():
        monkeypatch.setenv(name, value)
    profile = {"target": "{{ env_var('WHICH', 'dev') }}", "outputs": {"dev": OUTPUT, "ci": {}}}
    # A target that is not chosen may need variables that are not set.
    profile["outputs"]["prod"] = {"password": "{{ env_var('ONLY_IN_PRODUCTION') }}"}
    (tmp_path / "profiles.yml").write_text(yaml.safe_dump({"shop": profile}))
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop")
    return tmp_path


def test_values_are_rendered_as_dbt_renders_them(project_dir):
    from dbt.config.renderer import ProfileRenderer
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    assert read_target(find_project(project_dir)).settings == ProfileRenderer({}).render_data(
        OUTPUT
    )


def test_the_flag_wins_over_the_variable_and_that_over_the_profile(project_dir, monkeypatch):
    monkeypatch.setenv("WHICH", "ci")
    assert read_target(find_project(project_dir)).name == "ci"
    monkeypatch.setenv("DBT_TARGET", "dev")
    assert read_target(find_project(project_dir)).name == "dev"
    assert read_target(find_project(project_dir, target="ci")).name == "ci"


def test_the_project_is_found_from_a_folder_within_it(project_dir, monkeypatch):
    (project_dir / "models").mkdir()
    monkeypatch.chdir(project_dir / "models")
    monkeypatch.setenv("DBT_PROFILES_DIR", "/etc/dbt")
    monkeypatch.setenv("DBT_TARGET_PATH", "out")
    project = find_project()
    assert project.manifest_path == project_dir / "out" / "manifest.json"
    assert str(project.profiles_dir) == "/etc/dbt"


def test_secrets_are_struck_from_messages():
    target = Target("shop", "dev", {"password": "hunter2", "secrets": [{"key_id": "AKIA1"}]})
    assert target.without_secrets("hunter2 and AKIA1 failed") == "***** and ***** failed"
    assert "hunter2" not in repr(target)


def test_a_duckdb_profile_with_attached_databases_and_settings_is_opened(shop):
    raw = shop.root / "raw.duckdb"
    duckdb.connect(raw).close()
    output = {"type": "duckdb", "path": "warehouse.duckdb", "attach": [{"path": "raw.duckdb"}]}
    output["settings"] = {"threads": 1}
    shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    assert "2 of 3 source tables matched" in shop.lineage("sync").out
