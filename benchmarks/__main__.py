"""`python -m benchmarks`: every speed target, then every command at two sizes, as Markdown."""

import argparse
import pkgutil
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import cases, corpora
from benchmarks.harness import Bench, Check, Skipped, Sweep
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages

Target = Callable[[Bench], Iterable[Check]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose module or name has this")
    parser.add_argument("--kind", choices=["targets", "sweeps"], help="run one kind of case")
    arguments = parser.parse_args()
    targets: list[Target] = []
    sweeps: list[Sweep] = []
    for found in pkgutil.iter_modules(cases.__path__):
        module = import_module(f"{cases.__name__}.{found.name}")
        its_targets, its_sweeps = (getattr(module, kind, []) for kind in ("TARGETS", "SWEEPS"))
        targets += [t for t in its_targets if arguments.only in f"{found.name} {t.__name__}"]
        sweeps += [s for s in its_sweeps if arguments.only in f"{found.name} {s.name}"]

    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        if targets and arguments.kind != "sweeps":
            missed = _run_targets(targets, Path(scratch))
        if sweeps and arguments.kind != "targets":
            _run_sweeps(sweeps, Path(scratch))
    return 1 if missed else 0


def _run_targets(targets: list[Target], scratch: Path) -> int:
    _heading("Job", "Seconds", "MB", "Against", "Its seconds", "Ratio", "Target", "Met")
    missed = 0
    for target in targets:
        try:
            for check in target(Bench(Path(tempfile.mkdtemp(dir=scratch)))):
                missed += not _report(check)
        except Skipped as reason:
            print(f"{target.__name__} skipped: {reason}", file=sys.stderr)
    return missed


def _report(check: Check) -> bool:
    seconds, megabytes = check.timing
    ratio = check.baseline / seconds
    met = ratio >= check.ratio and megabytes <= check.max_megabytes
    memory = f", {check.max_megabytes:,.0f} MB" if check.max_megabytes < float("inf") else ""
    _row(
        check.job,
        _figure(seconds),
        f"{megabytes:,.0f}" if megabytes else "",
        check.against,
        _figure(check.baseline),
        f"{_figure(ratio)}×",
        f"{check.ratio:,g}×{memory}",
        "yes" if met else "**no**",
    )
    return met


def _run_sweeps(sweeps: list[Sweep], scratch: Path) -> None:
    _heading("Command", "Size", "Seconds", "at 10×", "API", "at 10×", "Growth", "MB", "at 10×")
    for sweep in sweeps:
        small, small_api, large, large_api = _time_both_sizes(sweep, scratch)
        seconds = [_figure(timing.seconds) for timing in (small, large, small_api, large_api)]
        growth = f"{large_api.seconds / small_api.seconds:.1f}×"
        memory = [f"{timing.megabytes:,.0f}" for timing in (small, large)]
        _row(f"`{sweep.name}`", f"{sweep.size:,}", *seconds, growth, *memory)


def _time_both_sizes(sweep: Sweep, scratch: Path) -> Iterator:
    for size in sweep.size, 10 * sweep.size:
        bench = Bench(Path(tempfile.mkdtemp(dir=scratch)))
        shutil.copytree(_inputs(size, scratch), bench.folder, dirs_exist_ok=True)
        prepare, command, api = (
            text.replace("{size}", str(size)) for text in (sweep.prepare, sweep.command, sweep.api)
        )
        bench.run(prepare or "true")
        yield bench.time(command)
        yield bench.time_python(api)


def _inputs(size: int, scratch: Path) -> Path:
    folder = scratch / f"inputs-{size}"
    if not folder.exists():
        folder.mkdir()
        messages, meanings = corpora.language(size, seed=1)
        write_messages(messages, folder / "m.txt")
        write_meanings(meanings, folder / "meanings.csv")
        Bench(folder).run("egi parse-ccl m.txt -o m.trees && egi label-bmm m.trees -o g.pcfg")
    return folder


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def _heading(*titles: str) -> None:
    print()
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
