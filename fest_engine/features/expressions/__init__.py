"""The one language of measured features and formulas. docs/expressions.md is its manual."""

from fest_engine.features.expressions.expression import Expression, parse
from fest_engine.features.expressions.families.numbers import OPERATIONS
from fest_engine.features.expressions.printing import quote_column, quote_text
from fest_engine.features.expressions.registry import function_help
from fest_engine.features.expressions.rows import Rows

__all__ = ["OPERATIONS", "Expression", "Rows", "function_help", "parse", "quote_column", "quote_text"]
