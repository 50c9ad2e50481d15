"""The public names. `__init__.py` reads this list, and imports each name on first use."""

from egi_cli.chart import ChartParser as ChartParser
from egi_cli.core.corpus import Corpus as Corpus
from egi_cli.core.errors import EgiError as EgiError
from egi_cli.core.grammar import Grammar as Grammar
from egi_cli.core.lexicon import Lexicon as Lexicon
from egi_cli.core.meanings import Meanings as Meanings
from egi_cli.core.treebank import Treebank as Treebank
from egi_cli.formats.drawing import draw as draw
from egi_cli.formats.foreign.conversion import convert as convert
from egi_cli.formats.glosses import write_glosses as write_glosses
from egi_cli.formats.grammar import read_grammar as read_grammar
from egi_cli.formats.grammar import write_grammar as write_grammar
from egi_cli.formats.inventory import read_inventory as read_inventory
from egi_cli.formats.inventory import write_inventory as write_inventory
from egi_cli.formats.lexicon import read_lexicon as read_lexicon
from egi_cli.formats.lexicon import write_lexicon as write_lexicon
from egi_cli.formats.meanings import read_meanings as read_meanings
from egi_cli.formats.meanings import write_meanings as write_meanings
from egi_cli.formats.messages import read_messages as read_messages
from egi_cli.formats.messages import write_messages as write_messages
from egi_cli.formats.results import read_results as read_results
from egi_cli.formats.results import write_results as write_results
from egi_cli.formats.treebank import read_treebank as read_treebank
from egi_cli.formats.treebank import write_treebank as write_treebank
from egi_cli.game.extraction import extract as extract
from egi_cli.game.run import train_game as train_game
from egi_cli.game.settings import GameSettings as GameSettings
from egi_cli.game.settings import Stopping as Stopping
from egi_cli.induction.bmm import label_bmm as label_bmm
from egi_cli.induction.induce import induce as induce
from egi_cli.induction.refine import refine as refine
from egi_cli.languages.baselines import baseline as baseline
from egi_cli.languages.lexicon.learning import lexicon as lexicon
from egi_cli.languages.lexicon.translation import translate as translate
from egi_cli.languages.sampling import sample as sample
from egi_cli.languages.segmentation import segment as segment
from egi_cli.languages.segmentation import unsegment as unsegment
from egi_cli.languages.splits import split as split
from egi_cli.languages.structured import structured as structured
from egi_cli.measures.brackets import compare as compare
from egi_cli.measures.evaluation import evaluate as evaluate
from egi_cli.measures.generalisation import generalisation as generalisation
from egi_cli.measures.interpretation import interpret as interpret
from egi_cli.measures.interpretation.topography import (
    topographic_similarity as topographic_similarity,
)
from egi_cli.parsers.branching import parse_branching as parse_branching
from egi_cli.parsers.ccl import parse_ccl as parse_ccl
from egi_cli.parsers.diora.decoding import parse_with as parse_with
from egi_cli.parsers.diora.parser import parse_diora as parse_diora
from egi_cli.parsers.diora.settings import DioraSettings as DioraSettings
from egi_cli.parsers.diora.storage import load_diora as load_diora
from egi_cli.parsers.diora.storage import save_diora as save_diora
from egi_cli.parsers.diora.training import train_diora as train_diora
from egi_cli.study.analysis import analyze as analyze
from egi_cli.study.scoring.language import score as score
from egi_cli.study.settings import StudySettings as StudySettings
from egi_cli.study.summary.summarizing import summarize as summarize

__version__: str
