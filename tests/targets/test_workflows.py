"""The shell steps of examples/ci/, as they are written, with stand-ins for GitHub and GitLab."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.dbt_project import REPOSITORY
from tests.support.server import JsonServer
from tests.support.targets import edit

MARKER = "<!-- lineage-impact -->"
CONTEXT = {
    "github.event.pull_request.number": "12",
    "github.repository": "acme/shop",
    "github.token": "token",
}
#: What the workflows use of `gh`. A pull request's comments are in comments.json.
GH = f"""#!{sys.executable}
import json, pathlib, shutil, subprocess, sys
words, home = sys.argv[1:], pathlib.Path(__file__).parent
if words[:4] == ["run", "download", "--name", "manifest"]:
    shutil.copytree(home / "artifact", words[words.index("--dir") + 1])
    sys.exit()
file, issues = home / "comments.json", "repos/acme/shop/issues"
comments = json.loads(file.read_text())
if "--jq" in words:
    assert f"{{issues}}/12/comments" in words
    sys.exit(subprocess.run(["jq", "-r", words[-1], file]).returncode)
method, path = words[words.index("--method") + 1 :][:2]
body = pathlib.Path(words[-1].removeprefix("body=@")).read_text()
if (method, path) == ("POST", f"{{issues}}/12/comments"):
    comments.append({{"id": len(comments) + 1, "user": {{"type": "Bot"}}, "body": body}})
else:
    assert method == "PATCH"
    (ours,) = (c for c in comments if path == f"{{issues}}/comments/{{c['id']}}")
    ours["body"] = body
file.write_text(json.dumps(comments))
"""


class Runner:
    """A fresh checkout. `dbt` and `lineage` are the real programs, and `pip` does nothing."""

    def __init__(self, team, tools):
        self.root, self.tools = team.root, tools
        tools.mkdir()
        shutil.move(team.root / "state", tools / "artifact")
        shutil.rmtree(team.root / "target")
        for name, text in {"gh": GH, "pip": "#!/bin/sh\n"}.items():
            (tools / name).write_text(text)
            (tools / name).chmod(0o755)

    def run(self, scripts, variables):
        """Returns the exit code of the first that fails."""
        path = os.pathsep.join(
            [str(self.tools), str(Path(sys.executable).parent), os.environ["PATH"]]
        )
        environment = os.environ | variables | {"PATH": path}
        for script in scripts:
            shell = ["bash", "-e", "-o", "pipefail", "-c", script]
            if code := subprocess.run(shell, cwd=self.root, env=environment).returncode:
                return code
        return 0


@pytest.fixture
def runner(team, tmp_path):
    return Runner(team, tmp_path / "tools")


def workflow(name):
    text = (REPOSITORY / "examples/ci" / name).read_text()
    return yaml.safe_load(re.sub(r"\$\{\{ (github\.\S+) }}", lambda m: CONTEXT[m[1]], text))


def on_github(runner, name, only=""):
    """After a step fails, only one with a condition of its own runs."""
    flow, failure = workflow(name), 0
    (job,) = flow["jobs"].values()
    for step in job["steps"]:
        if "run" in step and only in step.get("name", "") and ("if" in step or not failure):
            variables = {k: str(v) for k, v in (flow["env"] | step.get("env", {})).items()}
            code = runner.run([step["run"]], variables)
            assert not (code and "if" in step)
            failure = failure or code
    return failure


@pytest.mark.skipif(not shutil.which("jq"), reason="the stand-in for gh needs jq")
@pytest.mark.slow
def test_github_fails_a_breaking_pull_request_and_keeps_one_comment(team, runner):
    file = runner.tools / "comments.json"
    quoted = {"id": 1, "user": {"type": "User"}, "body": f"{MARKER} quoted by a person"}
    file.write_text(json.dumps([quoted]))
    edit(team, "totals", "as total", "as spent")
    assert on_github(runner, "github-actions.yml") == 1
    _, ours = json.loads(file.read_text())
    assert "warehouse.pr_12.totals.total" in ours["body"].replace("\\", "")
    assert "Spending" in ours["body"]

    (team.root / "impact.md").write_text(f"{MARKER} Nothing changed.")
    assert on_github(runner, "github-actions.yml", only="Comment") == 0
    assert json.loads(file.read_text()) == [quoted, ours | {"body": f"{MARKER} Nothing changed."}]


@pytest.mark.slow
def test_github_builds_production_and_keeps_its_manifest(team, runner):
    team.write("models/fresh.sql", "select total from {{ ref('totals') }}")
    assert on_github(runner, "github-production.yml") == 0
    steps = workflow("github-production.yml")["jobs"]["build"]["steps"]
    (kept,) = (step["with"] for step in steps if "upload-artifact" in step.get("uses", ""))
    assert kept["name"] == "manifest"
    assert "model.shop.fresh" in json.loads((team.root / kept["path"]).read_text())["nodes"]
    assert ("warehouse.main.totals.total", "warehouse.main.fresh.total", "identity") in team.edges()


class GitLab(JsonServer):
    NOTES = "/projects/3/merge_requests/12/notes"

    def __init__(self):
        super().__init__()
        self.manifest, self.notes = b"", [{"id": 1, "body": "Looks good."}]

    def answer(self, request):
        path, _, query = request.path.partition("?")
        if path == "/projects/3/jobs/artifacts/main/raw/target/manifest.json":
            assert query == "job=dbt-build&job_token=job"
            return 200, self.manifest, {}
        assert request.headers["private-token"] == "token"
        if (request.method, path) == ("POST", self.NOTES):
            self.notes.append({"id": len(self.notes) + 1, **request.body})
        elif request.method == "PUT":
            self.notes[int(path.removeprefix(f"{self.NOTES}/")) - 1] |= request.body
        return 200, self.notes, {}


@pytest.mark.slow
def test_gitlab_builds_production_and_passes_an_empty_merge_request(team, runner, request):
    server, jobs = GitLab(), workflow("gitlab-ci.yml")
    request.addfinalizer(server.stop)
    given = {"CI_API_V4_URL": server.url, "CI_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "12"}
    given |= {"CI_DEFAULT_BRANCH": "main", "CI_JOB_TOKEN": "job", "GITLAB_TOKEN": "token"}

    def run(name, *parts):
        job = jobs[jobs[name]["extends"]] | jobs[name]
        own = {key: given.get(value[1:], value) for key, value in job["variables"].items()}
        return runner.run([line for part in parts for line in job[part]], given | own)

    assert run("dbt-build", "before_script", "script") == 0
    (kept,) = jobs["dbt-build"]["artifacts"]["paths"]
    server.manifest = (team.root / kept).read_bytes()
    shutil.rmtree(team.root / "target")
    assert run("lineage-impact", "before_script", "script", "after_script") == 0
    assert run("lineage-impact", "after_script") == 0
    _, ours = server.notes
    assert ours["body"] == f"{MARKER}\n\n### Lineage impact\n\n**Nothing changed.**\n"
