"""How to reach Kafka. Imports nothing heavy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from clustering.settings import setting

_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})")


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
