"""BigQuery's jobs and API calls, on the client that dbt-bigquery makes from the profile."""

import io
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from uuid import uuid4

from dbt.adapters.bigquery.clients import create_bigquery_client
from dbt.adapters.bigquery.credentials import BigQueryCredentials
from google.api_core.exceptions import Conflict, GoogleAPICallError, GoogleAPIError
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential_jitter

from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.warehouses.base import ConnectionLost, WarehouseError
from fivetran_lineage.warehouses.profiles import Target

_LABELS = {"tool": "fivetran_lineage"}
_ATTEMPTS = 8
#: A job that has failed for one of these has changed nothing, and may pass the next time.
_PASSING = ("rateLimitExceeded", "jobRateLimitExceeded", "backendError", "jobBackendError")
_PASSING_TEXT = re.compile(r"concurrent update|too many DML statements|Retrying the job may", re.I)
#: The narrowest predefined role that has each permission.
_ROLES = {
    r"bigquery\.jobs\.create": "bigquery.jobUser",
    r"bigquery\.tables\.setCategory": "bigquery.dataOwner",
    r"bigquery\.tables\.(update|create)\w*": "bigquery.dataEditor",
    r"bigquery\.tables\.getData|permission to query table": "bigquery.dataViewer",
    r"bigquery\.(tables|datasets)\.(get|list)": "bigquery.metadataViewer",
    r"datacatalog\.taxonomies\.get": "datacatalog.viewer",
    r"policy tag": "datacatalog.categoryFineGrainedReader",
}


class Refused(WarehouseError):
    is_refusal = True


class Denied(Refused):
    names_grant = True


class NotFound(Refused):
    pass


class OverQuota(WarehouseError):
    """A daily quota, for which there is no point in waiting."""


class TryAgain(WarehouseError):
    """A rate limit, or another writer. Nothing was changed."""


class Session:
    def __init__(self, target: Target, project_dir: Path) -> None:
        self._target = target
        # A relative path to the key begins where dbt was started: here, or in the project.
        key = target.settings.get("keyfile")
        home = project_dir if key and not Path(key).is_file() else Path.cwd()
        try:
            with redirect_stdout(sys.stderr), chdir(home):
                settings = BigQueryCredentials.translate_aliases(dict(target.settings))
                self.profile: Any = BigQueryCredentials.from_dict(settings)
                self.client: Any = create_bigquery_client(self.profile)
        except Exception as error:  # dbt, google-auth and cryptography each have their own kinds.
            raise self._cannot_connect(error) from None
        #: Of one request, in seconds.
        self.timeout = self.profile.job_creation_timeout_seconds or 120
        self._deadline = self.profile.job_retry_deadline_seconds or 600
        #: The client's own, for a request that is safe to repeat.
        self.retry = bigquery.DEFAULT_RETRY.with_timeout(self._deadline)
        self.options = {"retry": self.retry, "timeout": self.timeout}

    def retrying(self) -> Retrying:
        return Retrying(
            retry=retry_if_exception_type(TryAgain),
            wait=wait_exponential_jitter(max=min(20, self._deadline / 4)),
            stop=stop_after_attempt(_ATTEMPTS),
            reraise=True,
        )

    def run(self, sql: str, location: str | None = None) -> tuple[Any, Any]:
        """Returns the job and its rows, which are fetched as they are taken."""
        config = self._configured(bigquery.QueryJobConfig())
        config.priority = (self.profile.priority or "interactive").upper()
        if self.profile.maximum_bytes_billed:
            config.maximum_bytes_billed = self.profile.maximum_bytes_billed
        if reservation := getattr(self.profile, "reservation", None):
            config.reservation = reservation

        def start(id: str) -> Any:
            return self.client.query(
                sql, config, id, location=location, job_retry=None, **self.options
            )

        job, rows = self.retrying()(self._finish, start, location, job_retry=None)
        return job, rows

    def load(self, table: Any, lines: bytes) -> None:
        """Appends lines of JSON: all of them, or none."""
        config = self._configured(
            bigquery.LoadJobConfig(
                source_format="NEWLINE_DELIMITED_JSON",
                write_disposition="WRITE_APPEND",
                create_disposition="CREATE_NEVER",
            )
        )

        def start(id: str) -> Any:
            return self.client.load_table_from_file(
                io.BytesIO(lines),
                table,
                size=len(lines),
                job_id=id,
                job_config=config,
                timeout=self.timeout,
            )

        self.retrying()(self._finish, start, None)

    def _configured(self, config: Any) -> Any:
        config.labels = _LABELS
        if seconds := self.profile.job_execution_timeout_seconds:
            config.job_timeout_ms = seconds * 1000
        return config

    def _finish(self, start: Callable[[str], Any], location: str | None, **options: Any) -> Any:
        """BigQuery runs one job of an id, so a request whose answer was lost is safe to repeat."""
        id, job = f"fivetran_lineage_{uuid4().hex}", None

        def started() -> Any:
            with self.explained():
                try:
                    return start(id)
                except Conflict:
                    return self.client.get_job(id, location=location, **self.options)

        try:
            job, pause = self.retrying()(started), 0.1
            with self.explained():
                # Asking for its rows instead would not tell its own failure from the request's.
                while not job.done(**self.options):
                    time.sleep(pause := min(1.3 * pause, 2))
                return job, job.result(retry=self.retry, **options)
        except TryAgain as error:
            if job and job.error_result:
                raise
            raise ConnectionLost(f"Lost track of BigQuery's job {id}: {error}") from None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except GoogleAPICallError as error:
            raise self._refusal(error) from None
        except GoogleAuthError as error:
            raise self._cannot_connect(error) from None
        except (GoogleAPIError, OSError) as error:
            why = self._clean(error)
            raise ConnectionLost(f"BigQuery cannot be reached: {why}. Run it again.") from None

    def _refusal(self, error: Any) -> LineageError:
        first = next((each for each in error.errors if isinstance(each, dict)), {})
        reason, message = first.get("reason"), f"{self._clean(first.get('message') or error)}."
        if reason in _PASSING or error.code in (412, 429) or _PASSING_TEXT.search(message):
            return TryAgain(message)
        if reason == "quotaExceeded":
            return OverQuota(message)
        if reason == "bytesBilledLimitExceeded":
            return Refused(f"{message} The limit is the profile's maximum_bytes_billed.")
        if error.code == 401:
            return self._cannot_connect(message)
        if error.code == 403:
            roles = (role for text, role in _ROLES.items() if re.search(text, message))
            return Denied(message + "".join(f" Grant roles/{r} on it." for r in list(roles)[:1]))
        return {404: NotFound, 400: Refused}.get(error.code, WarehouseError)(message)

    def _cannot_connect(self, error: object) -> InputError:
        return InputError(f"Cannot connect to BigQuery: {self._clean(error)}. Run `dbt debug`.")

    def _clean(self, error: object) -> str:
        text = str(error)
        if isinstance(key := self._target.settings.get("keyfile_json"), str) and key:
            text = text.replace(key, "*****")
        return " ".join(self._target.without_secrets(text).split()).rstrip(".")
