from pathlib import Path

from tools import small_languages


def test_the_small_languages_are_what_their_script_writes(tmp_path):
    small_languages.main(tmp_path)
    for file in tmp_path.iterdir():
        assert file.read_bytes() == Path(small_languages.DATA, file.name).read_bytes()
    readme = (small_languages.DATA / "README.md").read_text()
    for words in small_languages.WORDS.values():
        assert ", ".join(f"`{word}` {value}" for value, word in words.items()) in readme
