"""`egi translate`"""

import click

from egi_cli.cli import options


@click.command("translate")
@click.argument("model", type=options.INPUT_FILE)
@click.argument("messages", type=options.INPUT_FILE, required=False)
@click.option("--meanings", type=options.INPUT_FILE, help="Turn these meanings into messages.")
@options.output
def command(model: str, messages: str | None, meanings: str | None, output: str) -> None:
    """Turn messages into meanings, or meanings into messages.

    MODEL is what lexicon --model-out saved. Each line gives one row of CSV, and each row of
    --meanings one line. A value that cannot be read stays empty, and a meaning that cannot be said
    is written as <empty>; standard error counts both.

    \b
    Examples:
      egi translate language.lexicon unseen.txt > guesses.csv
      egi translate language.lexicon --meanings wanted.csv | egi translate language.lexicon
    """
    if messages and meanings:
        raise click.UsageError("give either MESSAGES or --meanings, not both")
    if model == "-" and not (messages or meanings):
        raise click.UsageError("only one input can be standard input; name a file")

    from egi_cli.cli.progress import progress_bar
    from egi_cli.formats.lexicon import read_lexicon
    from egi_cli.formats.meanings import read_meanings, write_meanings
    from egi_cli.formats.messages import read_messages, write_messages
    from egi_cli.languages.lexicon.translation import translate

    lexicon = read_lexicon(model)
    if meanings:
        wanted = read_meanings(meanings)
        with progress_bar() as progress:
            said = translate(lexicon, meanings=wanted, progress=progress)
        write_messages(said, output)
    else:
        corpus = read_messages(messages or "-")
        with progress_bar() as progress:
            understood = translate(lexicon, corpus, progress=progress)
        write_meanings(understood, output)
