"""`python -m benchmarks`: every speed target, then every command at two sizes, as Markdown."""

import argparse
import pkgutil
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path

from benchmarks import cases, corpora, tables
from benchmarks.harness import Bench, Check, Growth, Skipped, Sweep, Timing
from egi_cli.formats.meanings import write_meanings
from egi_cli.formats.messages import write_messages

Target = Callable[[Bench], Iterable[Check | Growth]]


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
    """Print the tables, and return the number of misses. Meanwhile each row goes to stderr."""
    results: list[Check | Growth] = []
    try:
        for target in targets:
            try:
                for result in target(Bench(Path(tempfile.mkdtemp(dir=scratch)))):
                    print(tables.target_row(result)[1], file=sys.stderr)
                    results.append(result)
            except Skipped as reason:
                print(f"{target.__name__} skipped: {reason}", file=sys.stderr)
    finally:  # a case that fails does not cost the results before it
        print(*tables.target_tables(results), sep="\n", flush=True)
    return sum(not result.met for result in results)


def _run_sweeps(sweeps: list[Sweep], scratch: Path) -> None:
    print(tables.heading(tables.SWEEP_TITLES))
    for sweep in sweeps:
        print(tables.sweep_row(sweep, _time_both_sizes(sweep, scratch)), flush=True)


def _time_both_sizes(sweep: Sweep, scratch: Path) -> Iterator[Timing]:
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


if __name__ == "__main__":
    sys.exit(main())
