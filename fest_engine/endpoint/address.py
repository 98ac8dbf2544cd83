"""Where the endpoint is, kept apart from the secrets that open it."""

import base64
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from fest_engine.endpoint.providers import OPENAI_URL, provider_at
from fest_engine.errors import ConfigurationError
from fest_engine.settings import Settings

# Anything shorter is a version number or a placeholder, and hiding it would garble the message.
SHORTEST_SECRET = 4
SHORTENED_KEY = re.compile(r"\b[\w-]{3,40}\*{3,200}[\w-]{2,40}")


class Address:
    def __init__(self, settings: Settings) -> None:
        try:
            url = urlsplit((settings.base_url or OPENAI_URL).strip())
            valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ConfigurationError("OPENAI_BASE_URL is not a web address. Write it like http://localhost:11434/v1.")
        self.origin = f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}"
        """The only part that may be shown or stored: gateways put keys in the user, the path and the query."""
        self.base_url = self.origin + url.path
        self.provider = provider_at(self.origin)
        self.query = dict(parse_qsl(url.query))
        self.key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        if not (self.key.isascii() and self.key.isprintable()):
            raise ConfigurationError("OPENAI_API_KEY holds a line break or a character that no key has. Copy it again.")
        user, password = unquote(url.username or ""), unquote(url.password or "")
        basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.headers = {"Authorization": f"Basic {basic}"} if basic else {}
        secrets = {self.key, user, password, basic, url.query, *self.query.values(), *url.path.split("/")}
        self._secrets = sorted((secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)

    def redact(self, message: str) -> str:
        for secret in self._secrets:
            message = message.replace(secret, "[hidden]")
        return SHORTENED_KEY.sub("[hidden]", message)
