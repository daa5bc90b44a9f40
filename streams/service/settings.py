"""What can be set on the service. Imports nothing heavy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from clustering.settings import require_between, setting

_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})")
_TOPIC_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


@dataclass(frozen=True)
class KafkaSettings:
    """How to reach the cluster, for every command that does."""

    broker: str = setting("127.0.0.1:9092", "A Kafka broker as HOST:PORT, or several with commas between.")
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"] = setting(
        "PLAINTEXT", "As the brokers' listener has it. SSL is TLS, and SASL is a user name with a password."
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = setting("PLAIN", "How the password is proved.")
    sasl_username: str | None = setting(None, "The Kafka user.")
    sasl_password: str | None = field(
        default=None, repr=False, metadata={"help": "Its password. Use the variable or the file: `ps` shows options."}
    )
    tls_ca_file: Path | None = setting(None, "PEM file of the authorities that vouch for brokers. Unset: the system's.")
    tls_cert_file: Path | None = setting(None, "PEM file of this client's certificate, if the brokers ask for one.")
    tls_key_file: Path | None = setting(None, "PEM file of that certificate's key, with no passphrase.")

    def __post_init__(self) -> None:
        for address in self.addresses:
            match = _ADDRESS.fullmatch(address)
            if not match or not 0 < int(match[2]) < 65536:
                raise ValueError(f"broker is {self.broker!r}, but must look like HOST:PORT")
        protocol = f"security_protocol is {self.security_protocol}"
        for name in ("sasl_username", "sasl_password"):
            if self.uses_sasl and not getattr(self, name):
                raise ValueError(f"{protocol}, which needs {name}")
            if getattr(self, name) and not self.uses_sasl:
                raise ValueError(f"{name} is set, but {protocol}. Set that to SASL_SSL.")
        for name in ("tls_ca_file", "tls_cert_file", "tls_key_file"):
            if (path := getattr(self, name)) and not self.uses_tls:
                raise ValueError(f"{name} is set, but {protocol}, which does not encrypt. Set that to SSL or SASL_SSL.")
            if path and not path.is_file():
                raise ValueError(f"{name} is {str(path)!r}, but there is no such file")
        if bool(self.tls_cert_file) != bool(self.tls_key_file):
            raise ValueError("tls_cert_file and tls_key_file go together, but only one is set")

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.broker.split(",")]

    def client_config(self) -> dict[str, Any]:
        """What every confluent-kafka client starts from. It holds the password, so never log it."""
        config = {
            "bootstrap.servers": ",".join(self.addresses),
            "client.id": "wayfield",
            "security.protocol": self.security_protocol,
            "sasl.mechanism": self.sasl_mechanism if self.uses_sasl else None,
            "sasl.username": self.sasl_username,
            "sasl.password": self.sasl_password,
            "ssl.ca.location": self.tls_ca_file,
            "ssl.certificate.location": self.tls_cert_file,
            "ssl.key.location": self.tls_key_file,
        }
        return {name: str(value) for name, value in config.items() if value}


@dataclass(frozen=True)
class ServiceSettings:
    data_dir: Path = setting(Path("wayfield-data"), "Folder for this worker's local copy of the cameras' state.")
    http_host: str = setting("127.0.0.1", "Address on which the maps, /metrics, /healthz and /readyz are served.")
    http_port: int = setting(9464, "Port on which they are served.")
    prefix: str = setting("wayfield", "Starts the name of every topic and consumer group that this installation owns.")
    source_prefix: str = setting("tracks.", "Topics whose names start with this are read. The rest names the camera.")
    partitions: int = setting(48, "Partitions of the internal topics when first created: the most workers you can use.")
    replication_factor: int | None = setting(
        None, "Copies of each topic that the worker creates. Unset: 3, or the number of brokers if that is less."
    )
    checkpoint_seconds: float = setting(60.0, "How often changed cameras are saved. A crash replays up to this much.")
    session_seconds: float = setting(10.0, "How long Kafka waits for a silent worker before it moves its cameras.")
    connect_seconds: float = setting(60.0, "How long a starting worker waits for Kafka to answer before it gives up.")
    log_level: Literal["debug", "info", "warning"] = setting("info", "With debug, the Kafka clients and Faust log too.")

    def __post_init__(self) -> None:
        require_between("http_port", self.http_port, 1, 65535)
        require_between("partitions", self.partitions, 1, 1024)
        require_between("replication_factor", self.replication_factor, 1, 32)
        require_between("checkpoint_seconds", self.checkpoint_seconds, 0.1, 3600)
        require_between("connect_seconds", self.connect_seconds, 0, 86_400)
        require_between("session_seconds", self.session_seconds, 3, 60)
        for name, value in (("prefix", self.prefix), ("source_prefix", self.source_prefix)):
            if not _TOPIC_NAME.fullmatch(value):
                raise ValueError(f"{name} is {value!r}, but must be letters, digits, '.', '_' or '-', as in a topic")
        own = f"{self.prefix}."
        if own.startswith(self.source_prefix) or self.source_prefix.startswith(own):
            raise ValueError(
                f"source_prefix {self.source_prefix!r} overlaps prefix {self.prefix!r}: "
                "the worker would read its own topics"
            )
