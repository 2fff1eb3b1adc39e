"""Has ZetaSQL, the analyser that BigQuery is built on, check a statement's names and types."""

import ctypes
import sys
from pathlib import Path

import wasmtime
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.core.local_service import ZetaSqlLocalService
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service
from zetasql.wasi._pb2.zetasql.public import options_pb2, type_pb2
from zetasql.wasi._pb2.zetasql.resolved_ast import resolved_ast_pb2 as resolved

#: What ZetaSQL can do and BigQuery's reference does not have.
_NOT_IN_BIGQUERY = [
    "LATERAL_JOIN",
    "AGGREGATE_FILTERING",
    "ARRAY_EQUALITY",
    "ARRAY_ORDERING",
    "DML_RETURNING",
    "FOR_UPDATE",
    "LIMIT_OFFSET_EXPRESSIONS",
    "IMPLICIT_COERCION_STRING_LITERAL_TO_BYTES",
    "JSON_TYPE_COMPARISON",
    "INSERT_ON_CONFLICT_CLAUSE",
    "TIMESTAMP_NANOS",
    "TIMESTAMP_PICOS",
    "INLINE_LAMBDA_ARGUMENT",
    "MULTIWAY_UNNEST",
    "ENABLE_CONSTANT_EXPRESSION_IN_JSON_PATH",
    "NULLIFZERO_ZEROIFNULL",
    "UNNEST_AND_FLATTEN_ARRAYS",
]
_KINDS = {
    "INTEGER": "INT64",
    "FLOAT": "DOUBLE",
    "BOOLEAN": "BOOL",
    "RECORD": "STRUCT",
}
_ALIASES = ("int", "smallint", "integer", "bigint", "tinyint", "byteint")


class Invalid(Exception):
    pass


class Judge:
    def __init__(self):
        wasm_client.Config = _caching_config
        self._client = client = ZetaSqlLocalService.get_instance().wasm_client
        # Its own methods copy a byte at a time. Shared memory never moves.
        start = ctypes.addressof(client.memory.data_ptr().contents)
        client.write_bytes = lambda at, data: ctypes.memmove(start + at, data, len(data))
        client.read_bytes = lambda at, size: ctypes.string_at(start + at, size)
        self._language = language = client.call_grpc_func(
            "ZetaSqlLocalService_GetLanguageOptions",
            service.LanguageOptionsRequest(maximum_features=True),
            type(service.AnalyzeRequest().options.language_options),
        )
        for name in _NOT_IN_BIGQUERY:
            feature = options_pb2.LanguageFeature.Value(f"FEATURE_{name}")
            language.enabled_language_features.remove(feature)
        language.product_mode = options_pb2.PRODUCT_EXTERNAL
        del language.supported_statement_kinds[:]

    def check(self, sql, tables):
        """`tables` has the API's fields by path. Returns those of a query's result."""
        request = service.AnalyzeRequest(sql_statement=sql)
        request.options.language_options.CopyFrom(self._language)
        request.options.default_timezone = "UTC"
        root = request.simple_catalog
        root.builtin_function_options.language_options.CopyFrom(self._language)
        for alias in _ALIASES:
            root.named_type.add(name=alias).type.type_kind = type_pb2.TYPE_INT64
        for path, fields in tables.items():
            for *folders, name in (path, path[1:], [".".join(path)]):
                catalog = root
                for folder in folders:
                    known = (each for each in catalog.catalog if each.name == folder)
                    catalog = next(known, None) or catalog.catalog.add(name=folder)
                table = catalog.table.add(name=name)
                for field in fields:
                    _set_type(table.column.add(name=field["name"], is_writable_column=True), field)
        try:
            answer = self._client._call_grpc_method(
                "ZetaSqlLocalService_Analyze", request.SerializeToString()
            )
        except ServerError as error:
            raise Invalid(str(error).removeprefix("[INVALID_ARGUMENT] ")) from None
        return _output_fields(answer)


def _caching_config():
    """Compiling the analyser takes ten seconds, so the environment keeps the result."""
    config, settings = wasmtime.Config(), Path(sys.prefix, "wasmtime.toml")
    settings.write_text(f"[cache]\ndirectory = '{Path(sys.prefix, 'wasmtime').resolve()}'\n")
    config.cache = str(settings)
    return config


def _output_fields(answer):
    """The whole tree is deeper than protobuf will parse, so only this branch of it is."""
    found = [answer]
    for message, name in (
        (service.AnalyzeResponse, "resolved_statement"),
        (resolved.AnyResolvedStatementProto, "resolved_query_stmt_node"),
        (resolved.ResolvedQueryStmtProto, "output_column_list"),
    ):
        number = message.DESCRIPTOR.fields_by_name[name].number
        parts = (part for data in found for part in UnknownFieldSet(Empty.FromString(data)))
        found = [part.data for part in parts if part.field_number == number]
    columns = map(resolved.ResolvedOutputColumnProto.FromString, found)
    return [
        _field(f"f{n}_" if column.name.startswith("$") else column.name, column.column.type)
        for n, column in enumerate(columns)
    ]


def _field(name, type):
    if type.type_kind == type_pb2.TYPE_ARRAY:
        return _field(name, type.array_type.element_type) | {"mode": "REPEATED"}
    kind = type_pb2.TypeKind.Name(type.type_kind).removeprefix("TYPE_")
    field = {"name": name, "type": {v: k for k, v in _KINDS.items()}.get(kind, kind)}
    if kind == "STRUCT":
        field["fields"] = [_field(f.field_name, f.field_type) for f in type.struct_type.field]
    return field | {"mode": "NULLABLE"}


def _set_type(holder, field, slot="type"):
    type = getattr(holder, slot)
    if field.get("mode") == "REPEATED":
        type.type_kind = type_pb2.TYPE_ARRAY
        type = type.array_type.element_type
    type.type_kind = type_pb2.TypeKind.Value(f"TYPE_{_KINDS.get(field['type'], field['type'])}")
    for each in field.get("fields") or ():
        _set_type(type.struct_type.field.add(field_name=each["name"]), each, "field_type")
