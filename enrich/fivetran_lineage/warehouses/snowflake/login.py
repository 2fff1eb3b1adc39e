"""Signs in to Snowflake. dbt-snowflake reads the profile, so each of its ways to sign in works."""

import os
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import snowflake.connector
from dbt.adapters.snowflake.connections import SnowflakeCredentials

from fivetran_lineage.io.errors import InputError
from fivetran_lineage.warehouses.profiles import Target
from fivetran_lineage.warehouses.snowflake.sql import QUERY_TAG

_SESSION = {
    "CLIENT_TELEMETRY_ENABLED": False,
    # An account may set these otherwise, and the store's times are ISO text in UTC.
    "DATE_INPUT_FORMAT": "AUTO",
    "TIMESTAMP_INPUT_FORMAT": "AUTO",
    "TIMESTAMP_TYPE_MAPPING": "TIMESTAMP_NTZ",
    "TIMEZONE": "UTC",
}


def sign_in(target: Target, project_dir: Path) -> snowflake.connector.SnowflakeConnection:
    # dbt prints its warnings and the connector its browser's address, and stdout is for results.
    with redirect_stdout(sys.stderr):
        return _connect(target, project_dir)


def _connect(target: Target, project_dir: Path) -> snowflake.connector.SnowflakeConnection:
    options: dict[str, Any] = {}
    try:
        with chdir(_key_directory(target, project_dir)):
            options = _options(target)
        if not options["platform_detection_timeout_seconds"]:
            # Otherwise the connector asks each cloud's metadata address where it is running.
            os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        connection = snowflake.connector.connect(**options)
    except Exception as error:  # dbt, the connector and cryptography each have their own kinds.
        # OAuth trades the profile's token for another, which is as secret.
        why = str(error).replace(options["token"], "*****") if options.get("token") else str(error)
        why = " ".join(target.without_secrets(why).split()).rstrip(".")
        raise InputError(f"Cannot connect to Snowflake: {why}. Run `dbt debug`.") from None
    connection.telemetry_enabled = False
    return connection


def _options(target: Target) -> dict[str, Any]:
    settings = SnowflakeCredentials.translate_aliases(target.settings)
    credentials: Any = SnowflakeCredentials.from_dict(settings)
    detection = float(settings.get("platform_detection_timeout_seconds") or 0)
    return {
        "account": credentials.account,
        "database": credentials.database,
        "schema": credentials.schema,
        "warehouse": credentials.warehouse,
        "role": credentials.role,
        "autocommit": True,
        "application": QUERY_TAG,
        "client_session_keep_alive": credentials.client_session_keep_alive,
        "disable_ocsp_checks": credentials.insecure_mode,
        "log_imported_packages_in_telemetry": False,
        "platform_detection_timeout_seconds": detection,
        # A tag in the profile is how its owner attributes cost, so it stands.
        "session_parameters": _SESSION | {"QUERY_TAG": credentials.query_tag or QUERY_TAG},
        **credentials.auth_args(),
    }


def _key_directory(target: Target, project_dir: Path) -> Path:
    """A relative path to the key begins where dbt was started: here, or in the project."""
    path = target.settings.get("private_key_path")
    return project_dir if path and not Path(path).is_file() else Path.cwd()
