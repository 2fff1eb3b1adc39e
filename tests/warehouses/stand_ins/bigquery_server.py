"""BigQuery's REST API on loopback, as far as dbt and `lineage` use it. It prints its port.

A token that lists permissions, with commas between them, has only those. Any other has all.
"""

import csv
import io
import json
import logging
import re
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import structlog
from bigquery_engine import Engine, Refused, label

_PAGE = 5_000


class Api:
    def __init__(self):
        self.engine, self.jobs, self.results, self.uploads = Engine(), {}, {}, []
        #: Each query, load and patch, and the configuration of each job.
        self.statements, self.configurations = [], []
        self.faults, self.policy_tags = [], {}

    def control(self, body):
        """A fault has `on` (a pattern), `times`, and a `reason`, `lose_answer` or `fail_answer`."""
        self.faults = body.get("faults", self.faults)
        self.policy_tags |= body.get("policy_tags", {})
        self.engine.skipped_seconds += body.get("skip_seconds", 0)
        return {name: getattr(self, name) for name in body.get("get", ())}

    def _receive(self, statement):
        self.statements.append(statement)
        for fault in self.faults:
            if fault["times"] and re.search(fault["on"], statement, re.I | re.S):
                fault["times"] -= 1
                if "reason" in fault:
                    raise Refused(fault["reason"], fault.get("message", fault["reason"]))
                return fault
        return {}

    def answer(self, method, parts, query, body, headers):  # noqa: C901
        engine = self.engine
        match method, parts:
            case "GET", ["projects", _, "datasets", _, "routines"]:
                return {}
            case "GET", ["projects", project, "datasets"]:
                return {"datasets": [d for p, d in engine.datasets.items() if p[0] == project]}
            case "POST", ["projects", project, "datasets"]:
                path = (project, body["datasetReference"]["datasetId"])
                engine.add_dataset(path, body.get("location", "US"))
                return engine.dataset(path)
            case "GET", ["projects", project, "datasets", dataset]:
                return engine.dataset((project, dataset))
            case "DELETE", ["projects", project, "datasets", dataset]:
                return engine.drop_dataset((project, dataset)) or {}
            case "GET", ["projects", project, "datasets", dataset, "tables"]:
                engine.dataset(place := (project, dataset))
                engine.need("tables.list", place)
                return {"tables": [t for path, t in engine.tables.items() if path[:2] == place]}
            case "GET", ["projects", _, "datasets", "_results", "tables", job]:
                reference = self.jobs[job]["configuration"]["query"]["destinationTable"]
                return {"tableReference": reference, "numRows": str(len(self.results[job][1]))}
            case _, ["projects", project, "datasets", dataset, "tables", name]:
                return self._table(method, (project, dataset, name), body, headers["If-Match"])
            case "POST", ["projects", project, "jobs"]:
                return self._job(project, body)
            case "GET", ["projects", _, "jobs", job] if job in self.jobs:
                return self.jobs[job]
            case "GET", ["projects", _, "queries", job]:
                return self._page(job, query)
            case "GET", ["projects", *_, "policyTags", _] if "/".join(parts) in self.policy_tags:
                return {"displayName": self.policy_tags["/".join(parts)]}
        raise Refused("notFound", f"Not found: {'/'.join(parts)}")

    def _table(self, method, path, body, etag):
        engine = self.engine
        if method == "PATCH":
            self._receive(f"patch {label(path)}")
            return engine.patch(path, body, etag)
        engine.need("tables.get" if method == "GET" else "tables.delete", path)
        table = engine.table(path)
        return table if method == "GET" else engine.drop(path) or {}

    def _job(self, project, body, data=None):
        reference, configuration = body["jobReference"], body["configuration"]
        id, location = reference["jobId"], reference.get("location") or "US"
        self.engine.need("jobs.create", (project,))
        if id in self.jobs:
            raise Refused("duplicate", f"Already Exists: Job {project}:{id}")
        self.configurations.append({**configuration, **reference})
        job = self.jobs[id] = {
            "jobReference": reference | {"location": location},
            "configuration": configuration,
            "status": {"state": "DONE"},
            "statistics": {},
        }
        fault = {}
        try:
            if load := configuration.get("load"):
                path = tuple(map(load["destinationTable"].get, _REFERENCE))
                fault = self._receive(f"load {label(path)}")
                self._load(path, load, data)
            else:
                fault = self._receive(sql := configuration["query"]["query"])
                statistics, *self.results[id] = self.engine.run(sql, project, location)
                job["statistics"]["query"] = statistics | {"totalBytesProcessed": "0"}
                result = dict(zip(_REFERENCE, (project, "_results", id), strict=True))
                destination = statistics.get("ddlTargetTable", result)
                configuration["query"]["destinationTable"] = destination
        except Refused as refusal:
            job["status"] |= {"errorResult": refusal.error, "errors": [refusal.error]}
        if fault.get("lose_answer"):
            raise ConnectionAbortedError
        if fault.get("fail_answer"):
            raise Refused("backendError", "The service is unavailable.")
        return job | {"status": {"state": "RUNNING"}}  # Its outcome has to be asked for.

    def _load(self, path, load, data):
        fields = load.get("schema", {}).get("fields")
        if load.get("sourceFormat") == "NEWLINE_DELIMITED_JSON":
            rows = [json.loads(line) for line in data.splitlines()]
        else:
            lines = list(csv.reader(io.StringIO(data.decode())))[int(load["skipLeadingRows"]) :]
            rows = [{f["name"]: v or None for f, v in zip(fields, r, strict=True)} for r in lines]
        if load.get("createDisposition") == "CREATE_NEVER":
            self.engine.table(path)
        self.engine.load(path, fields, rows, load.get("writeDisposition") == "WRITE_TRUNCATE")

    def _page(self, id, query):
        job = self.jobs[id]
        if error := job["status"].get("errorResult"):
            raise Refused(**error)
        (fields, rows), start = self.results[id], int(query.get("pageToken", 0))
        end = start + min(int(query.get("maxResults", _PAGE)), _PAGE)
        return {
            "jobReference": job["jobReference"],
            "jobComplete": True,
            "schema": {"fields": fields},
            "totalRows": str(len(rows)),
            **({"rows": rows[start:end]} if rows[start:end] else {}),
            **({"pageToken": str(end)} if start < end < len(rows) else {}),
        }

    def upload(self, project, query, data, headers):
        """Returns the answer's body and its headers."""
        if query.get("uploadType") == "multipart":
            _, job, rows, _ = data.split(data[: data.index(b"\r\n")])
            job, rows = (part.partition(b"\r\n\r\n")[2][:-2] for part in (job, rows))
            return self._job(project, json.loads(job), rows), {}
        if "number" in query:
            return self._job(project, self.uploads[int(query["number"])], data), {}
        self.uploads.append(json.loads(data))
        address = f"http://{headers['Host']}/upload/bigquery/v2/projects/{project}/jobs"
        return {}, {"Location": f"{address}?number={len(self.uploads) - 1}"}


_REFERENCE = ("projectId", "datasetId", "tableId")


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    api, lock = None, threading.Lock()

    def _serve(self):
        data = self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            with self.lock:
                body, headers = self._route(data)
                status, reply = 200, json.dumps(body).encode()
        except ConnectionAbortedError:
            self.close_connection = True
            return
        except Exception as error:
            if not isinstance(error, Refused):
                error = Refused("invalid", f"The stand-in failed: {traceback.format_exc()}")
            about = {"code": error.status, "message": str(error), "errors": [error.error]}
            status, reply, headers = error.status, json.dumps({"error": about}).encode(), {}
        self.send_response(status)
        for name, value in {"Content-Length": len(reply), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def _route(self, data):
        url = urlsplit(self.path)
        if url.path == "/control":
            return self.api.control(json.loads(data)), {}
        parts, query = list(map(unquote, url.path.split("/"))), dict(parse_qsl(url.query))
        parts = parts[parts.index("projects") :]
        token = (self.headers["Authorization"] or "").removeprefix("Bearer ")
        self.api.engine.granted = token.split(",") if "bigquery." in token else None
        if url.path.startswith("/upload"):
            return self.api.upload(parts[1], query, data, self.headers)
        body = json.loads(data or "{}")
        return self.api.answer(self.command, parts, query, body, self.headers), {}

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    logging.disable(logging.WARNING)
    sys.setrecursionlimit(20_000)
    threading.stack_size(256 * 2**20)
    Handler.api = Api()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
