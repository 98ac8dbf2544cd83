import socket
import threading
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import fest_engine as fest
from fest_mcp import build_server
from fest_mcp.http_transport import http_app
from fest_mcp.launch import command_line
from support.serving import call

pytestmark = pytest.mark.anyio
TOKEN = "a-token-for-these-tests"
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


@contextmanager
def on_loopback(app):
    """Whatever host the application was made for, it is only ever bound to loopback here."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


def status(url, **headers):
    headers = {"Accept": "application/json, text/event-stream", **headers}
    return httpx2.post(url, json=HELLO, headers=headers, trust_env=False, timeout=60).status_code


async def test_loopback_is_the_default_and_serves_both_revisions_but_no_other_site(server):
    with on_loopback(http_app(server, command_line().parse_args(["--http"]).host)) as url:
        for mode in ("auto", "legacy"):
            async with Client(url, mode=mode) as client:
                assert (await call(client, "describe_bank"))["all_banks"]["banks"] == {}
        assert status(url, Origin="http://localhost:3000") == 200
        assert status(url, Host="elsewhere.example") == 421
        assert status(url, Origin="https://elsewhere.example") == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "fest.example"])
def test_another_host_is_refused_without_a_proper_token(server, monkeypatch, host):
    for token in ("", "short"):
        monkeypatch.setenv("FEST_HTTP_TOKEN", token)
        with pytest.raises(fest.ConfigurationError, match="FEST_HTTP_TOKEN"):
            http_app(server, host)


def test_a_proxy_needs_a_token_and_a_wildcard_needs_a_name(server, monkeypatch):
    with pytest.raises(fest.ConfigurationError, match="FEST_HTTP_TOKEN"):
        http_app(server, "127.0.0.1", ["fest.example"])
    monkeypatch.setenv("FEST_HTTP_TOKEN", TOKEN)
    with pytest.raises(fest.ConfigurationError, match="--public-name"):
        http_app(server, "0.0.0.0")


async def test_a_public_server_checks_the_token_the_host_and_the_origin(monkeypatch):
    monkeypatch.setenv("FEST_HTTP_TOKEN", TOKEN)
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    with on_loopback(http_app(build_server(), "0.0.0.0", ["fest.example"])) as url:
        assert status(url) == status(url, Authorization=f"Bearer {TOKEN}x") == 401
        assert status(url, **bearer, Host="fest.example:8000", Origin="https://fest.example") == 200
        assert status(url, **bearer, Host="elsewhere.example") == 421
        assert status(url, **bearer, Origin="https://elsewhere.example") == 403
        async with (
            httpx2.AsyncClient(headers=bearer, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            assert (await client.list_tools()).tools
