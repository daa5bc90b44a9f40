from contextlib import suppress

from tests.deploy.programs import ALERTMANAGER, alertmanager, run
from tools.installation import wait_for


def test_the_file_is_valid_and_sends_nothing_until_it_is_told_to():
    run("amtool", "check-config", ALERTMANAGER)
    assert (
        run("amtool", "config", "routes", "test", f"--config.file={ALERTMANAGER}", "severity=critical").strip()
        == "nobody"
    )


def test_the_webhook_gets_many_cameras_in_one_message(tmp_path):
    def fire(camera):
        with suppress(RuntimeError):  # it is still starting
            run("amtool", f"--alertmanager.url=http://{address}", "alert", "add", "Silent", f"camera={camera}")
            return True

    def cameras():
        return {alert["labels"]["camera"] for alert in received.get(timeout=30)["alerts"]}

    with alertmanager(tmp_path) as (address, received):
        wait_for(lambda: fire("gate-1") and fire("gate-2"), "Alertmanager", 30)
        wait_for(lambda: cameras() == {"gate-1", "gate-2"}, "one message with both cameras", 30)
