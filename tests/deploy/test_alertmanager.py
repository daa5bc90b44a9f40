import json
import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.deploy.programs import DEPLOY, edited, run, running
from tools.installation import wait_for
from tools.kafka import free_port

CONFIG = DEPLOY / "alertmanager/alertmanager.yml"


def test_the_file_is_valid_and_sends_nothing_until_it_is_told_to():
    run("amtool", "check-config", CONFIG)
    assert run("amtool", "config", "routes", "test", f"--config.file={CONFIG}", "severity=critical").strip() == "nobody"


def test_the_webhook_gets_many_cameras_in_one_message(tmp_path):
    received = queue.Queue()

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    webhook, address = HTTPServer(("127.0.0.1", 0), Webhook), f"127.0.0.1:{free_port()}"
    threading.Thread(target=webhook.serve_forever, daemon=True).start()
    changes = {
        "receiver: nobody": "receiver: webhook",
        "https://on-call.example.org": f"http://127.0.0.1:{webhook.server_port}",
        "group_wait: 30s": "group_wait: 1s",
        "group_interval: 5m": "group_interval: 1s",
    }
    options = [f"--config.file={edited(CONFIG, tmp_path, changes)}", f"--storage.path={tmp_path}"]

    def fire(camera):
        with suppress(RuntimeError):  # it is still starting
            run("amtool", f"--alertmanager.url=http://{address}", "alert", "add", "Silent", f"camera={camera}")
            return True

    def cameras():
        return {alert["labels"]["camera"] for alert in received.get(timeout=30)["alerts"]}

    with running("prometheus-alertmanager", *options, f"--web.listen-address={address}", "--cluster.listen-address="):
        wait_for(lambda: fire("gate-1") and fire("gate-2"), "Alertmanager", 30)
        wait_for(lambda: cameras() == {"gate-1", "gate-2"}, "one message with both cameras", 30)
    webhook.shutdown()
    webhook.server_close()
