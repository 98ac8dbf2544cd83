"""Failures, sorted by who can fix them. Every message names the cause and the remedy."""


class FestError(Exception):
    """A failure whose message is meant for the user."""


class InputError(FestError):
    """The data, an argument or the order of calls is wrong."""


class ConfigurationError(FestError):
    """A setting, a key or a model download is missing or wrong."""


class ProviderError(FestError):
    """The LLM endpoint fails in a way that retrying does not cure."""


class CapReachedError(FestError):
    """The next request could pass the token cap, so it was not sent."""
