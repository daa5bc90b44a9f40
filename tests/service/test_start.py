"""A worker that cannot start says why in one line. No broker is needed."""

import signal
import socket

import pytest
from click.testing import CliRunner

from streams.kafka import connection
from streams.service.checkpoints import data_folder
from tools.kafka import free_port
from wayfield.cli import main


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and not listening

        def run(*options):
            broker = f"--broker=127.0.0.1:{deaf.getsockname()[1]}"
            usual = [broker, "--connect-seconds=0", f"--data-dir={tmp_path}", f"--http-port={free_port()}"]
            result = CliRunner().invoke(main, ["worker", *usual, *options])
            assert result.exit_code != 0
            (line,) = result.stderr.splitlines()
            return line

        yield run


def test_unreachable_broker(refusal):
    line = refusal()
    assert "Cannot reach Kafka at 127.0.0.1:" in line
    assert "refused" in line


def test_busy_port(refusal):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "Change --http-port" in refusal(f"--http-port={busy.getsockname()[1]}")


def test_folder_in_use(refusal, tmp_path):
    with data_folder.locked(tmp_path):
        assert "Another worker is using" in refusal()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--broker=localhost", "HOST:PORT"),
        ("--prefix=a b", "prefix is 'a b'"),
        ("--prefix=tracks", "would read its own topics"),
        ("--sasl-password=secret", "sasl_password is set, but security_protocol is PLAINTEXT"),
        ("--security-protocol=SASL_SSL", "needs sasl_username"),
        (f"--tls-ca-file={__file__}", "which does not encrypt"),
        ("--partitions=0", "partitions is 0"),
    ],
)
def test_bad_setting(refusal, option, cause):
    assert cause in refusal(option)
