"""What can be set on the service. Imports nothing heavy."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from clustering.settings import require_between, setting

_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})")
_TOPIC_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


@dataclass(frozen=True)
class KafkaSettings:
    """How to reach the cluster, for every command that does."""

    broker: str = setting("127.0.0.1:9092", "A Kafka broker as HOST:PORT, or several with commas between.")

    def __post_init__(self) -> None:
        for address in self.addresses:
            match = _ADDRESS.fullmatch(address)
            if not match or not 0 < int(match[2]) < 65536:
                raise ValueError(f"broker is {self.broker!r}, but must look like HOST:PORT")

    @property
    def addresses(self) -> list[str]:
        return [address.strip() for address in self.broker.split(",")]

    def client_config(self) -> dict[str, Any]:
        """What every confluent-kafka client starts from."""
        return {"bootstrap.servers": ",".join(self.addresses), "client.id": "wayfield"}


@dataclass(frozen=True)
class ServiceSettings:
    data_dir: Path = setting(Path("wayfield-data"), "Folder for this worker's local copy of the cameras' state.")
    http_host: str = setting("127.0.0.1", "Address on which /metrics, /healthz and /readyz are served.")
    http_port: int = setting(9464, "Port on which they are served.")
    prefix: str = setting("wayfield", "Starts the name of every topic and consumer group that this installation owns.")
    source_prefix: str = setting("tracks.", "Topics whose names start with this are read. The rest names the camera.")
    partitions: int = setting(48, "Partitions of the internal topics when first created: the most workers you can use.")
    replication_factor: int | None = setting(
        None, "Copies of each topic that the worker creates. Unset: 3, or the number of brokers if that is less."
    )
    checkpoint_seconds: float = setting(60.0, "How often changed cameras are saved. A crash replays up to this much.")
    session_seconds: float = setting(10.0, "How long Kafka waits for a silent worker before it moves its cameras.")
    log_level: Literal["debug", "info", "warning"] = setting("info", "With debug, the Kafka clients and Faust log too.")

    def __post_init__(self) -> None:
        require_between("http_port", self.http_port, 1, 65535)
        require_between("partitions", self.partitions, 1, 1024)
        require_between("replication_factor", self.replication_factor, 1, 32)
        require_between("checkpoint_seconds", self.checkpoint_seconds, 0.1, 3600)
        require_between("session_seconds", self.session_seconds, 6, 60)
        for name, value in (("prefix", self.prefix), ("source_prefix", self.source_prefix)):
            if not _TOPIC_NAME.fullmatch(value):
                raise ValueError(f"{name} is {value!r}, but must be letters, digits, '.', '_' or '-', as in a topic")
        own = f"{self.prefix}."
        if own.startswith(self.source_prefix) or self.source_prefix.startswith(own):
            raise ValueError(
                f"source_prefix {self.source_prefix!r} overlaps prefix {self.prefix!r}: "
                "the worker would read its own topics"
            )
