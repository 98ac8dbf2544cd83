"""An OpenAI-compatible endpoint, used within a token cap. The `openai` package loads when an `Endpoint` is made."""

from fest_engine.endpoint.client import Endpoint, uses_decisions
from fest_engine.endpoint.usage import Usage

__all__ = ["Endpoint", "Usage", "uses_decisions"]
