"""`transformers serve` on loopback, with a real model."""

import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager

START_SECONDS = 300


@contextmanager
def real_server(model="HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32"):
    """Yields the base URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = shutil.which("transformers", path=sysconfig.get_path("scripts"))
    command = [program, "serve", model, "--host", "127.0.0.1", "--port", str(port), "--dtype", dtype]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"transformers serve did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
