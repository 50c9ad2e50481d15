"""Hostile symbols, and ways to damage a file, for the property tests of every format."""

from hypothesis import strategies as st

from egi_cli.core.corpus import Corpus

HOSTILE = str.split(
    "( ) ' \" '\" # , ; | [ ] { } \\ % %28 %5F %25 _ a_b TOP X NOPARSE -> 猫 <b> =1+1 -1 0 1 2 007"
    " 3.0 2.5 3,7 [3, 7] (X a) [0.5] nan message ``` \ufeffa \x1b[0m é hello 0110 %start"
)

symbols = st.sampled_from(HOSTILE) | st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=4
).filter(lambda text: text.split() == [text])
corpora = st.lists(st.lists(symbols, min_size=1, max_size=5), min_size=1, max_size=6).map(
    Corpus.from_messages
)


@st.composite
def damaged(draw, data):
    """`data` cut short, or with a few stretches deleted, doubled or overwritten."""
    junk = st.binary(max_size=3) | st.sampled_from(HOSTILE + list("\n\r\t ")).map(str.encode)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = draw(st.integers(start, min(start + 6, len(data))) | st.just(len(data)))
        data = data[:start] + draw(junk | st.just(2 * data[start:end])) + data[end:]
    return data
