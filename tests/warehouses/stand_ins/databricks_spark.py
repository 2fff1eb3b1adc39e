"""Apache Spark, which parses and runs the stand-in's SQL. It needs an environment of its own.

Each line of standard input calls a method of `Engine`. Tables are temporary views in memory.
"""

import json
import os
import sys
from datetime import date, datetime
from decimal import Decimal

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

_SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "3g",
    # The optimising compiler costs more than it saves in a few minutes.
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -Xms3g -Xss16m "
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # As on a SQL warehouse.
    "spark.sql.ansi.enabled": "true",
    # With so few rows, compiling and planning a query would take far longer than running it.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.sql.maxPlanStringLength": "1000",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.datetime.java8API.enabled": "true",
}


class Engine:
    def __init__(self):
        self._spark = SparkSession.builder.master("local[1]").config(map=_SETTINGS).getOrCreate()
        self._session = self._spark._jsparkSession
        self._parser = self._session.sessionState().sqlParser()

    def zone(self, name):
        self._spark.conf.set("spark.sql.session.timeZone", name)

    def parse(self, sql):
        self._parser.parsePlan(sql)

    def text(self, literal):
        value = self._parser.parseExpression(literal).value()
        return None if value is None else value.toString()

    def view(self, name, sql):
        """Returns its columns, without analysing it a second time."""
        self._spark.sql(f"create or replace temporary view {name} as {sql}")
        stored = self._session.sessionState().catalog().getRawTempView(name[1:-1]).get()
        empty = self._session.createDataFrame(
            self._spark._jvm.java.util.ArrayList(), stored.tableMeta().schema()
        )
        return DataFrame(empty, self._spark).dtypes

    def query(self, sql):
        frame = self._spark.sql(sql)
        return frame.dtypes, frame.collect()

    def store(self, name, sql, flag=None, keeps_flagged=True):
        """Makes a table of a query's rows. Returns its columns, and how many rows had the flag."""
        query = self._session.sql(sql)
        rows = query.collectAsList()
        frame = self._session.createDataFrame(rows, query.schema().asNullable())
        count = frame.filter(flag).collectAsList().size() if flag else rows.size()
        if flag:
            frame = (frame if keeps_flagged else frame.filter(f"not {flag}")).drop(flag)
        frame.createOrReplaceTempView(name)
        return DataFrame(frame, self._spark).dtypes, count


def _plain(value):
    return str(value) if isinstance(value, date | datetime | Decimal) else repr(value)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    engine = Engine()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"result": getattr(engine, method)(*arguments)}
        except PySparkException as error:
            answer = {"error": str(error)[:2000]}
        except Py4JJavaError as error:
            answer = {"error": error.java_exception.toString()[:2000]}
        print(json.dumps(answer, default=_plain), file=answers, flush=True)
