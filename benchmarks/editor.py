"""Times `lineage lsp` from a real client, on a synced project of benchmarks.scale."""

import argparse
import asyncio
import json
import random
import re
import time
from pathlib import Path
from statistics import median, quantiles

from benchmarks.large import LAYERS
from tests.support.editor import Editor, editing

REQUESTS = 200


def write_files(root: Path) -> dict[str, str]:
    """The generated models are only in the manifest. Returns each one's text, by its file."""
    path, files = root / "target" / "manifest.json", {}
    manifest = json.loads(path.read_text())
    for node in (n for n in manifest["nodes"].values() if n["package_name"] == "large"):
        text = re.sub(r"warehouse\.main\.(\w+)", r"{{ ref('\1') }}", node["compiled_code"])
        name = f"models/{node['name']}.sql"
        node |= {"package_name": "shop", "original_file_path": name, "raw_code": text}
        (root / name).write_text(files.setdefault(name, text))
    path.write_text(json.dumps(manifest))
    return files


def rename_a_key(path: Path) -> None:
    """Every reader joins on `id`, so each one breaks."""
    manifest = json.loads(path.read_text())
    nodes = manifest["nodes"]
    node = nodes[nodes["model.large.m_1_0"]["depends_on"]["nodes"][0]]
    for key in ("raw_code", "compiled_code"):
        node[key] = node[key].replace("a.id,", "a.id as renamed,", 1)
    path.write_text(json.dumps(manifest))


async def time_requests(editor: Editor, label: str, ask, files: dict[str, str], more) -> None:
    dice, times = random.Random(1), []
    while more(len(times)):
        name = dice.choice(list(files))
        marked = f"as ^column_{dice.randint(1, 48)},"
        start = time.perf_counter()
        answer = await ask(name, marked)
        times.append((time.perf_counter() - start) * 1000)
        assert answer or ask == editor.references, (name, marked)
        await asyncio.sleep(0.02)
    p95 = quantiles(times, n=20)[-1]
    print(f"| {label} | {median(times):.0f} ms | {p95:.0f} ms | {max(times):.0f} ms |", flush=True)


async def measure(root: Path, files: dict[str, str]) -> None:
    start, manifest = time.perf_counter(), root / "target" / "manifest.json"
    async with editing(root) as editor:
        print(await editor.loaded())
        print(f"{len(files) * 50:,} columns of models, after {time.perf_counter() - start:.1f} s")
        last = {name: text for name, text in files.items() if f"/m_{LAYERS - 1}_" in name}
        for label, ask, among in (
            ("Hover", editor.hover, files),
            ("Hover in the last layer", editor.hover, last),
            ("Definition", editor.definition, files),
            ("References", editor.references, files),
        ):
            await time_requests(editor, label, ask, among, lambda n: n < REQUESTS)
        rename_a_key(manifest)
        start = time.perf_counter()
        await time_requests(
            editor, "Hover during a load", editor.hover, files, lambda _: not editor.problems()
        )
        print(f"A break is shown {time.perf_counter() - start:.1f} s after the compile")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    original = (folder / "target" / "manifest.json").read_bytes()
    written = write_files(folder)
    try:
        asyncio.run(measure(folder, written))
    finally:
        (folder / "target" / "manifest.json").write_bytes(original)
        for each in written:
            (folder / each).unlink()
