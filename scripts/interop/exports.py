"""Loads every export format in `datasets`, and compares the rows with what was written.

Usage: python scripts/interop/exports.py [logs or dataset]    (needs `pip install datasets` and a built dist/)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHORT = ["--where", "n_responses <= 30"]
ROW_CASES = {
    "trl": ["--format", "trl"],
    "trl-turns": ["--format", "trl", "--per-turn", *SHORT],
    "messages": ["--format", "messages"],
    "openai": ["--format", "openai"],
    "sharegpt": ["--format", "sharegpt"],
    "kto": ["--format", "kto", "--label", "n_errors = 0"],
    "dpo": ["--format", "dpo"],
}


def write_rivals(path):
    """Few logs have two runs of one prompt with different rewards, so `dpo` gets these."""
    with open(path, "w") as lines:
        for reward, arguments in enumerate([{"command": "ls"}, {"path": "a.py", "lines": [1, 9]}]):
            call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": json.dumps(arguments)}}
            messages = [
                {"role": "user", "content": "Find the bug."},
                {"role": "assistant", "content": "", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c1", "content": "a.py"},
                {"role": "assistant", "content": "It is in a.py."},
            ]
            print(json.dumps({"reward": reward, "messages": messages}), file=lines)


def write_uneven(path):
    """Only one run calls a tool or has a reward, so whichever split lacks it shows too few types."""
    with open(path, "w") as lines:
        for number in range(12):
            messages = [{"role": "user", "content": f"Say {number}."}, {"role": "assistant", "content": f"{number}"}]
            print(json.dumps({"messages": messages}), file=lines)
        print(open(path.with_name("rivals.jsonl")).readline(), end="", file=lines)


def tracetab(*args):
    command = ["node", ROOT / "dist/cli/main.js", *args, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if "There is nothing to export" in done.stderr + done.stdout:
        return {"examples": 0}
    if done.returncode:
        sys.exit(done.stderr or done.stdout)
    return json.loads(done.stdout)


def without_nulls(value):
    """Arrow gives a missing key as null. Inside a call's arguments nothing may be added, so those are left as they are."""
    if isinstance(value, dict):
        return {k: v if k == "arguments" else without_nulls(v) for k, v in value.items() if v is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def check(name, expected, load, written=None):
    if not expected:
        print(f"none {name}: the input gives no example")
        return True
    try:
        loaded = load()
        assert len(loaded) == expected, f"{len(loaded)} rows instead of {expected}"
        if written:
            with open(written, encoding="utf-8", newline="\n") as lines:
                for number, (row, line) in enumerate(zip(loaded, lines), 1):
                    assert without_nulls(row) == without_nulls(json.loads(line)), f"row {number} has changed"
    except Exception as error:
        print(f"FAIL {name}: {str(error.__cause__ or error)[:300]}")
        return False
    print(f"ok   {name}: {expected} rows")
    return True


def main(scratch, data):
    os.environ.update(HOME=str(scratch), HF_HOME=str(scratch / "hf"), HF_ENDPOINT="http://127.0.0.1:9")
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
    import datasets

    datasets.disable_progress_bars()
    if not (data / "tracetab.json").exists():
        tracetab("convert", data, "-o", scratch / "traces")
        data = scratch / "traces"

    write_rivals(scratch / "rivals.jsonl")

    def export(name, *flags):
        source = scratch / "rivals.jsonl" if "dpo" in flags else data
        return tracetab("export", source, "-o", scratch / name, *flags)["examples"]

    def loader(kind, name, **options):
        return lambda: datasets.load_dataset(kind, data_files=str(scratch / name), split="train", **options)

    def all_splits(path, **options):
        return lambda: [row for split in datasets.load_dataset(path, **options).values() for row in split]

    def uneven_splits(case, flags):
        """Of the two orders, one has the run with the call in its later split."""
        for first, later in ["ab", "ba"]:
            splits = ["--split", f"{first}=0.5,{later}=0.5", "--columns", "reward"]
            folder, bare = f"uneven-{case}-{first}", f"uneven-{case}-{first}.jsonl"
            tracetab("export", scratch / "uneven.jsonl", "-o", scratch / folder, *flags, *splits)
            report = tracetab("export", scratch / "uneven.jsonl", "-o", scratch / bare, *flags, *splits)
            files = {file["split"]: str(scratch / file["path"]) for file in report["files"]}
            features = datasets.Features.from_dict(report["features"])
            yield check(folder, report["examples"], all_splits(str(scratch / folder)))
            yield check(bare, report["examples"], all_splits("json", data_files=files, features=features))

    write_uneven(scratch / "uneven.jsonl")
    results = []
    for case, flags in ROW_CASES.items():
        for kind, name in [("json", f"{case}.jsonl"), ("parquet", f"{case}.parquet")]:
            results.append(check(name, export(name, *flags), loader(kind, name), scratch / f"{case}.jsonl"))
    halves = export("split", "--split", "train=0.5,test=0.5")
    results.append(check("a folder of splits", halves, all_splits(str(scratch / "split"))))
    for case, flags in ROW_CASES.items():
        if case != "dpo":
            results += uneven_splits(case, flags)
    results.append(check("atif.jsonl", export("atif.jsonl", "--format", "atif"), loader("json", "atif.jsonl")))
    export("sts.jsonl", "--format", "sts")
    # Left to itself, datasets knows STS for an agent's trace and hands it to a converter in another package.
    as_lines = loader("json", "sts.jsonl", parse_agent_traces=False)
    results.append(check("sts.jsonl", (scratch / "sts.jsonl").read_bytes().count(b"\n"), as_lines))
    results.append(check("tables", export("tables", "--format", "tables"), loader("parquet", "tables/sessions.parquet")))
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "data-samples"
        sys.exit(0 if main(Path(folder), source) else 1)
