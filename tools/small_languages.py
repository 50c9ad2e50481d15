"""Write the two small languages of data/, whose grammar and lexicon are known.

python -m tools.small_languages FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import egi_cli as egi

DATA = Path(__file__).parent.parent / "data"
WORDS = {
    "size": {"small": "mi", "medium": "sa", "large": "gol"},
    "colour": {"red": "ka", "green": "lum", "blue": "so", "yellow": "nik", "black": "mu"},
    "shape": {"circle": "olo", "square": "tak", "triangle": "kit", "star": "sin", "cross": "ug"},
    "place": {"left": "na", "right": "tu", "top": "ila", "bottom": "gom"},
}
_MESSAGES = 1000


def main(folder: Path) -> None:
    grammar = egi.read_grammar(DATA / "arithmetic.pcfg")
    egi.write_messages(egi.sample(grammar, _MESSAGES, max_length=31), folder / "arithmetic.txt")

    rng = np.random.default_rng(0)
    columns = {name: rng.choice(list(words), _MESSAGES).tolist() for name, words in WORDS.items()}
    said = [[WORDS[name][value] for value in column] for name, column in columns.items()]
    letters = [list("".join(words)) for words in zip(*said, strict=True)]
    egi.write_messages(egi.Corpus.from_messages(letters), folder / "shapes.txt")
    egi.write_meanings(egi.Meanings.from_columns(columns), folder / "shapes.meanings.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
