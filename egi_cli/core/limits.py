"""The largest inputs that are accepted; anything larger is refused before work starts."""

MAX_MESSAGES = 10_000_000
MAX_SYMBOLS = 100_000

# Symbols in one message: in general, and where cost is cubic in the length.
MAX_LENGTH = 20_000
MAX_CHART_LENGTH = 512
MAX_DIORA_LENGTH = 128
