"""Times the page in Chromium, and the server under 50 readers, on a project of benchmarks.scale."""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import SplitResult, urlsplit

from tests.support.browser import chromium

LINEAGE = Path(sys.executable).with_name("lineage")
READERS, SECONDS = 50, 15
_SELECT = """async (id) => {
    const start = performance.now();
    location.hash = new URLSearchParams({id});
    await new Promise((done) => addEventListener("hashchange", done, {once: true}));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const drawn = performance.now() - start;
    while (!document.querySelector(".impact strong")) await new Promise((on) => setTimeout(on, 5));
    return [drawn, performance.now() - start];
}"""
_SEARCH = """(words) => {
    const input = document.querySelector("#top input"), start = performance.now();
    input.value = words;
    input.dispatchEvent(new Event("input"));
    return performance.now() - start;
}"""


def some_column(dice: random.Random) -> str:
    return (
        f"warehouse.main.m_{dice.randrange(10)}_{dice.randrange(20)}.column_{dice.randint(1, 49)}"
    )


def spread(milliseconds: Sequence[float]) -> str:
    return f"median {median(milliseconds):.0f} ms, p95 {quantiles(milliseconds, n=20)[-1]:.0f} ms"


def time_page(address: str) -> None:
    dice = random.Random(1)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        start = time.perf_counter()
        page.goto(address)
        page.wait_for_selector("h1")
        print(f"  Usable after {time.perf_counter() - start:.2f} s")
        drawn, judged = zip(
            *(page.evaluate(_SELECT, some_column(dice)) for _ in range(40)), strict=True
        )
        found = [page.evaluate(_SEARCH, some_column(dice)[15:]) for _ in range(20)]
    print(f"  Selecting a column: {spread(drawn)}. With its impact: {spread(judged)}")
    print(f"  A search: {spread(found)}")


def time_file(root: Path) -> None:
    start, path = time.perf_counter(), root / "target" / "lineage.html"
    subprocess.run([LINEAGE, "site"], cwd=root, check=True)
    print(f"The file: {path.stat().st_size / 1e6:.1f} MB, in {time.perf_counter() - start:.1f} s")
    time_page(path.as_uri())


async def read(
    url: SplitResult, dice: random.Random, until: float, log: list[tuple[float, int]]
) -> None:
    """Plain sockets, so that the readers take little of the machine that they share with it."""
    incoming, outgoing = await asyncio.open_connection(url.hostname, url.port)
    while (start := time.perf_counter()) < until:
        column = some_column(dice)
        path = dice.choice(
            [f"trace?id={column}", f"trace?down=true&id={column}", f"search?q={column[15:]}"]
        )
        outgoing.write(
            f"GET /api/{path}&{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\n\r\n".encode()
        )
        head = (await incoming.readuntil(b"\r\n\r\n")).lower()
        json.loads(await incoming.readexactly(int(head.split(b"content-length: ")[1].split()[0])))
        log.append((time.perf_counter() - start, int(head.split()[1])))
    outgoing.close()


async def read_together(url: SplitResult) -> list[tuple[float, int]]:
    log: list[tuple[float, int]] = []
    await read(url, random.Random(0), time.perf_counter() + 2, [])
    until = time.perf_counter() + SECONDS
    await asyncio.gather(*(read(url, random.Random(n), until, log) for n in range(READERS)))
    return log


def time_server(root: Path) -> None:
    # All of the readers are one user here, and never pause.
    (root / "lineage.yml").write_text("portal: {requests_per_minute: 1000000}")
    server = subprocess.Popen(
        [LINEAGE, "serve", "--port", "0"],
        cwd=root,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    try:
        (address,) = (word for word in server.stdout.readline().split() if "://" in word)
        print("The server:")
        time_page(address)
        log = asyncio.run(read_together(urlsplit(address)))
    finally:
        server.terminate()
    p95 = quantiles([seconds for seconds, _ in log], n=20)[-1]
    errors = sum(status != 200 for _, status in log)
    print(
        f"{READERS} readers: {len(log) / SECONDS:.0f} requests a "
        f"second, p95 {p95 * 1000:.0f} ms, {errors} errors"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    time_file(folder)
    time_server(folder)
