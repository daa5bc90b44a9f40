"""From a real worker, through Kafka and rsyslog, to a socket that stands for the SIEM."""

import re
import socket

from tests.deploy.programs import DEPLOY, edited, running
from tests.service.forked import Fork
from tests.streams.hall import eventful, ordinary
from tools.installation import Installation, wait_for
from tools.kafka import free_port


def test_alerts_and_incidents_arrive_unchanged_after_the_siem_was_away(kafka, tmp_path):
    with Installation(kafka.address, tmp_path, Fork(), partitions=2, alert_format="cef") as site:
        worker = site.start(rules='{"name": "Closed"}').ready()
        site.send("hall", [body | {"camera": "Hall ø=1\n<2>"} for body in ordinary() + eventful()])
        wait_for(lambda: len(site.records(site.topics.anomalies)) >= 3, "alerts")
        worker.stop()
        sent = {record.value() for record in site.records(site.topics.anomalies) + site.records(site.topics.incidents)}
        assert any(b"cat=incident" in line for line in sent)

    (spool := tmp_path / "spool").mkdir()
    port = free_port()
    changes = {
        "/var/spool/rsyslog": spool,
        'target="siem.example.org" port="514"': f'target="127.0.0.1" port="{port}"',
        "127.0.0.1:9092": kafka.address,
        "wayfield.anomalies": site.topics.anomalies,
        "wayfield.incidents": site.topics.incidents,
        'resumeInterval="5"': 'resumeInterval="1"',
    }
    config = edited(DEPLOY / "siem/rsyslog.conf", tmp_path, changes)
    with running("rsyslogd", "-n", "-f", config, "-i", tmp_path / "pid"):
        wait_for(lambda: any(b"CEF:" in file.read_bytes() for file in spool.glob("*.0*")), "the queue to fill", 30)
        with socket.create_server(("127.0.0.1", port)) as siem:
            siem.settimeout(30)
            with siem.accept()[0] as connection, connection.makefile("rb") as stream:
                connection.settimeout(30)
                lines = [stream.readline() for _ in sent]
    assert {re.fullmatch(rb"<132>\w{3} [ \d]\d \d\d:\d\d:\d\d \S+ (CEF:.*)\n", line)[1] for line in lines} == sent
