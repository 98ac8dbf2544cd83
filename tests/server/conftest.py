import pytest
from mcp import Client

from fest_mcp import build_server


@pytest.fixture(scope="session")
def server():
    return build_server()


@pytest.fixture
async def client(server):
    async with Client(server) as connected:
        yield connected
