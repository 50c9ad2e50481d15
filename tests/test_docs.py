"""The manual's examples run, its links lead somewhere, and the man pages are current."""

import re
import shlex
from pathlib import Path

import click
import pytest

import egi_cli
from egi_cli.cli.group import egi

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = egi.list_commands(click.Context(egi))


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def page_name(page):
    return str(page.relative_to(ROOT))


def assert_options_exist(example):
    """For examples that cannot run here: each `egi` call has a real command and real options."""
    calls = re.findall(r"(?:^|[|$;(] *)egi ([a-z][^|;\n#)]*)", example.replace("\\\n", ""), re.M)
    for call in calls:
        name, *words = call.split()
        context = click.Context(egi)
        parameters = egi.get_command(context, name).get_params(context)
        known = {flag for each in parameters for flag in each.opts + each.secondary_opts}
        assert {word for word in words if re.fullmatch(r"--?[a-zA-Z][-\w]*", word)} <= known, call
    return len(calls)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh|python")], ids=page_name)
def test_examples_run(page, sh, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    python = ""
    printed = None
    for language, code in blocks(page, "sh|python|text"):
        if language == "sh":
            printed = sh(f"set -e\nexec 2>&1\n{code}").stdout
            assert "Traceback" not in printed
        elif language == "python":
            python += code
        elif printed is not None:  # the first text below an example is from its output
            assert set(code.splitlines()) - {"…", ""} <= set(printed.splitlines())
            printed = None
    sh(f"python -c {shlex.quote(python)}")


def test_other_examples_use_real_options():
    examples = [code for page in PAGES for _, code in blocks(page, "console")]
    assert sum(map(assert_options_exist, examples)) > 0


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page_and_command():
    readme = PAGES[0].read_text()
    assert all(page_name(page) in readme for page in PAGES[2:])
    assert all(f"`{command}`" in readme for command in COMMANDS)


def test_every_public_name_imports_and_is_documented():
    page = (ROOT / "docs/api.md").read_text()
    for name in set(dir(egi_cli)) - {"__version__"}:
        assert getattr(egi_cli, name).__doc__, name
        assert re.search(rf"`{name}\b", page), name


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_explains_each_option(name):
    command = egi.get_command(click.Context(egi), name)
    examples = command.help.partition("Example")[2]
    assert f"egi {name}" in examples
    assert assert_options_exist(re.sub(r"(?m)^ +", "", examples)) > 0
    assert all(each.help for each in command.params if isinstance(each, click.Option))


def test_man_pages_are_current(sh, tmp_path):
    sh(f"cd {shlex.quote(str(ROOT))} && python -m tools.manpages {tmp_path}")
    fresh, kept = ({p.name: p.read_text() for p in d.iterdir()} for d in (tmp_path, ROOT / "man"))
    assert fresh == kept, "run `make man`"


def test_shell_completion(sh):
    assert "complete" in sh("_EGI_COMPLETE=bash_source egi").stdout
    ask = "_EGI_COMPLETE=bash_complete COMP_WORDS='egi {}' COMP_CWORD={} egi"
    assert sh(ask.format("label", 1)).stdout == "plain,label-bmm\n"
    assert sh(ask.format("label-bmm --search p", 3)).stdout == "plain,paper\n"
