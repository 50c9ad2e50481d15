"""The chart parser: best parses, probabilities and expected rule counts under any PCFG."""

from egi_cli.chart.parser import ChartParser

__all__ = ["ChartParser"]
