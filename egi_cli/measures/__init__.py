"""Figures that describe grammars, trees and meanings."""
