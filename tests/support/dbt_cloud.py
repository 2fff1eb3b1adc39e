"""The routes of dbt Cloud's API for one job, as its OpenAPI document describes them."""

_RUNS = "/api/v2/accounts/1/runs"
_SET_UP = ["Clone git repository", "Create profile from connection", "Invoke dbt with `dbt deps`"]


def set_up(monkeypatch, server):
    given = {"URL": server.url, "API_TOKEN": "t", "ACCOUNT_ID": "1", "JOB_ID": "2"}
    for name, value in given.items():
        monkeypatch.setenv(f"DBT_CLOUD_{name}", value)


def job_routes(runs):
    """`runs` has by id a status, and each step's command with its artifacts."""

    def listed(query, _):
        ids = (id for id, (status, _) in runs.items() if str(status) == query["status"])
        return {"data": [{"id": id} for id in sorted(ids, reverse=True)][:1]}

    routes = {f"{_RUNS}/": listed}
    for id, (_, steps) in runs.items():
        names = [*_SET_UP, *(f"Invoke dbt with `{command}`" for command, _ in steps)]
        listing = [{"index": n, "name": name, "status": 10} for n, name in enumerate(names, 1)]
        routes[f"{_RUNS}/{id}/"] = {"data": {"id": id, "run_steps": listing}}
        for name in ("manifest.json", "run_results.json", "catalog.json"):
            routes[f"{_RUNS}/{id}/artifacts/{name}"] = _artifact(steps, name)
    return routes


def _artifact(steps, name):
    def reply(query, request):
        if request.headers.get("Accept") == "application/json":
            return 406
        files = [*[{}] * len(_SET_UP), *(files for _, files in steps)]
        return files[int(query.get("step", len(files))) - 1].get(name, 404)

    return reply
