"""Runs scripts/spark/convert.py on two local executors, fails one task on purpose, and reads the result with Spark SQL.

    micromamba create -y -p ./spark-env -c conda-forge pyspark openjdk=17
    npm run build && micromamba run -p ./spark-env python scripts/interop/spark.py [logs]
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
TRACETAB = ["node", str(ROOT / "dist/cli/main.js")]
SHARDS = 4
ON_LOOPBACK = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}

# Notes which executor runs which shard. The first attempt at shard 2 leaves a broken folder and is killed.
FLAKY = """#!/bin/sh
if [ "$1" = convert ]; then
  echo "$3 $SPARK_LOG_URL_STDOUT" >> {work}/attempts
  if [ "$3" = 2/{shards} ] && mkdir {work}/failed 2> /dev/null; then
    mkdir -p "$5" && echo torn > "$5/events.parquet" && kill -KILL $$
  fi
fi
exec {tracetab} "$@"
"""

TOTALS = """
    SELECT agent, count(*) AS n, count(content_text) AS texts, sum(length(content_text)) AS chars,
      sum(output_tokens) AS output, count(DISTINCT session_id) AS sessions
    FROM events LEFT JOIN content USING (session_id, seq) GROUP BY agent ORDER BY agent"""


def check(claim, holds):
    print("ok  " if holds else "FAIL", claim)
    return holds


def convert_on_spark(logs, output, work, part_bytes):
    flaky = work / "flaky.sh"
    flaky.write_text(FLAKY.format(work=shlex.quote(str(work)), shards=SHARDS, tracetab=shlex.join(TRACETAB)))
    settings = [word for name, value in ON_LOOPBACK.items() for word in ("--conf", f"{name}={value}")]
    submit = ["spark-submit", "--master", "local-cluster[2,1,1024]", *settings, ROOT / "scripts/spark/convert.py"]
    flags = ["-o", output, "--shards", str(SHARDS), "--tracetab", shlex.join(["sh", str(flaky)])]
    small_parts = (ROOT / "test/support/small-parts.mjs").as_uri()
    environment = {**os.environ, "NODE_OPTIONS": f"--import={small_parts}?bytes={part_bytes}"}
    run = subprocess.run([*submit, logs, *flags], env=environment, capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stdout + run.stderr)
    return [line.partition(" ")[::2] for line in (work / "attempts").read_text().splitlines()]


def compare(merged, single, work):
    builder = SparkSession.builder.master("local[1]").config("spark.sql.shuffle.partitions", 1)
    spark = builder.config(map={**ON_LOOPBACK, "spark.sql.warehouse.dir": str(work / "warehouse")}).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    for table in ("sessions", "events", "content", "files"):
        ours, theirs = (spark.read.parquet(str(folder / f"{table}.parquet")) for folder in (merged, single))
        ours.createOrReplaceTempView(table)
        rows = ours.count()
        is_same = rows == theirs.count() and ours.exceptAll(theirs).isEmpty()
        yield check(f"{table}: the {rows} rows of a single run", rows > 0 and is_same)
    expected = json.loads(subprocess.check_output([*TRACETAB, "sql", single, TOTALS, "--format", "json"]))
    yield check("Spark SQL and tracetab agree", [row.asDict() for row in spark.sql(TOTALS).collect()] == expected)
    spark.stop()


def main():
    logs = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "data-samples").resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1", SPARK_LOCAL_DIRS=folder)
        os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_SCALA_VERSION="2.13")
        merged, single = work / "merged", work / "single"
        subprocess.run([*TRACETAB, "convert", logs, "-o", single], check=True)
        # Small parts give Spark a folder to read, however few the logs are.
        attempts = convert_on_spark(logs, merged, work, (single / "content.parquet").stat().st_size // 4)
        shards = sorted(shard for shard, _ in attempts)
        results = [
            check("shard 2 ran twice, and the others once", shards == [f"{i}/{SHARDS}" for i in (0, 1, 2, 2, 3)]),
            check("two executors took part", len({executor for _, executor in attempts}) == 2),
            check("the shards were removed", not list(work.glob(".tracetab-*"))),
            check("content is a folder of parts", (merged / "content.parquet").is_dir()),
            *compare(merged, single, work),
        ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
