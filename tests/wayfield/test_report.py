import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from clustering.results import Census, Route
from wayfield.report import Anomaly, CameraReport, Trail, write_report
from wayfield.report.picture import load_picture
from wayfield.report.route_map import RouteMap, route_colour

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = '</title><img src="x"> & "Gate" {{ 7*7 }} 東'


def route(route_id, line=((0, 0), (100, 0)), volume=10, object_class="person"):
    return Route(route_id, object_class, line, (5.0,) * len(line), volume, 12.0)


def camera(name="hall", text="1", **changes):
    path = np.array([[90, 5], [50, 8], [10, 5]])
    fields = {
        "routes": [route(text, object_class=text), route("2", ((0, 50), (100, 80)))],
        "trails": [Trail(path, text)] * 500,
        "history": [(0, Census(1, 1, 0, 0, 0.1)), (7200, Census(900, 12, 3, 2, 1))],
        "anomalies": [Anomaly(text, "wrong_way", 3.2, 60, 50, 8, f"Went against {text}.", path, text)] * 30,
        "flagged": {"wrong_way": 30},
        "alerts": 9,
    }
    return CameraReport(name, 900, 0, 7200, **fields | changes)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


def written(tmp_path, cameras, source="day.csv", notes=()):
    write_report(tmp_path / "report.html", cameras, source, notes)
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def drawn(routes, **options):
    """Each route's stroke and arrowhead, from the SVG as a stand-alone file."""
    root = ElementTree.fromstring(RouteMap(routes, **options).svg())
    groups = [group for group in root.iter(f"{SVG}g") if group.get("class", "").startswith("route")]
    return {group.get("data-route"): (group[-1], group[-2]) for group in groups}


def points(path):
    return np.array(re.findall(r"-?[\d.]+", path.get("d")), dtype=float).reshape(-1, 2)


def test_the_map_shows_direction_and_volume():
    strokes = drawn([route("1", volume=400), route("2", ((100, 0), (0, 0)), volume=100)])
    (east, east_head), (west, west_head) = strokes["1"], strokes["2"]
    assert float(east.get("stroke-width")) == 2 * float(west.get("stroke-width"))
    assert points(east_head)[0, 0] > points(east)[:, 0].max()
    assert points(west_head)[0, 0] < points(west)[:, 0].min()
    gap = abs(points(east)[0, 1] - points(west)[0, 1])
    assert gap > (float(east.get("stroke-width")) + float(west.get("stroke-width"))) / 2


def test_colour_follows_the_id():
    alone, crowded = drawn([route("7")]), drawn([route(str(n), volume=n) for n in range(60)])
    assert len(crowded) == 60
    assert alone["7"][0].get("stroke") == crowded["7"][0].get("stroke")
    assert len({route_colour(f"r{n}") for n in range(1, 17)}) == 16


@pytest.mark.parametrize(("scale", "shift"), [(1e-5, 48.2), (1e4, -5e6)])
def test_the_map_needs_no_units(scale, shift):
    line = np.array([[0, 0], [60, 10], [100, 70]])
    plain, moved = (points(drawn([route("1", each)])["1"][0]) for each in (line, line * scale + shift))
    np.testing.assert_allclose(moved, plain, atol=0.11)


def test_routes_line_up_with_the_picture(tmp_path):
    Image.new("RGBA", (4000, 2000)).save(tmp_path / "view.png")
    line = points(drawn([route("1", ((1000, 500), (3000, 500)))], picture=load_picture(tmp_path / "view.png"))["1"][0])
    np.testing.assert_allclose(line[0], (250, 125), atol=7)


def test_a_file_that_is_no_picture_is_named(tmp_path):
    (tmp_path / "view.jpg").write_text("not a picture")
    with pytest.raises(ValueError, match=r"view\.jpg"):
        load_picture(tmp_path / "view.jpg")


def test_names_stay_text(tmp_path):
    page = Page(written(tmp_path, [camera(AWKWARD, AWKWARD), camera()], AWKWARD, [AWKWARD]))
    assert "img" not in {tag for tag, _ in page.tags}
    assert page.text.count(AWKWARD) >= 5
    assert list(drawn([route(AWKWARD + "\x00\ud800")])) == [AWKWARD + "\ufffd\ufffd"]


def test_the_report_needs_nothing_else(tmp_path):
    Image.new("RGB", (120, 90)).save(tmp_path / "view.png")
    tags = Page(written(tmp_path, [camera(picture=tmp_path / "view.png"), camera("b")])).tags
    ids = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    links = [attributes[key] for _, attributes in tags for key in ("href", "src") if key in attributes]
    assert any(link.startswith("data:image/jpeg") for link in links)
    assert all(link in ids or link.startswith("data:") for link in links)


def test_alerts_are_given_per_camera_hour(tmp_path):
    history = [(0, Census(1, 1, 0, 0, 0.1)), (3600, Census(450, 12, 3, 2, 1)), (7200, Census(900, 12, 3, 2, 1))]
    html = written(tmp_path, [camera(alerts=9, history=history), camera("b", alerts=1, history=history)])
    assert "<dt>alerts per camera-hour</dt><dd>5.0</dd>" in html
    assert "9.0 alerts an hour" in html  # the hour of warm-up does not count


def test_size_is_bounded_with_many_cameras(tmp_path):
    html = written(tmp_path, [camera(f"c{n}") for n in range(400)])
    assert len(html) < 5e6
    assert all(f">c{n}<" in html for n in range(400))


def test_next_to_nothing_still_makes_a_report(tmp_path):
    assert "no tracks" in written(tmp_path, [])
    still = [[3, 3]]
    odd = Anomaly("1", "loitering", 3, 5, 3, 3, "Stood.", still)
    html = written(
        tmp_path,
        [
            CameraReport("empty", 0, 0, 0, []),
            CameraReport("still", 1, 5, 5, [route("1", ((3, 3), (3, 3)), 0)], trails=[Trail(still)], anomalies=[odd]),
        ],
    )
    assert "Stood." in html
    assert not re.search(r"\b(nan|inf)\b", html)


def test_a_browser_opens_it_and_lights_up_a_route(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    probe = """<script>
        document.querySelector("tr[data-route] td").dispatchEvent(new MouseEvent("mouseover", {bubbles: true}));
        console.log("opacities", [...document.querySelectorAll(".route")].map(g => getComputedStyle(g).opacity).join());
    </script>"""
    (tmp_path / "probed.html").write_text(written(tmp_path, [camera(AWKWARD, AWKWARD)]) + probe, encoding="utf-8")
    flags = "headless disable-gpu no-first-run disable-background-networking disable-component-update disable-sync"
    flags += " enable-logging=stderr dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    log = subprocess.run([*command, (tmp_path / "probed.html").as_uri()], capture_output=True, text=True, timeout=120)
    assert re.findall(r'CONSOLE.*?\] "(.*)", source', log.stderr) == ["opacities 0.15,1"]


@pytest.mark.parametrize("line", [((0.1, 0.1), (0.9, 0.8)), ((100, 100), (1900, 1000))])
def test_a_picture_in_other_units_is_left_out_with_a_reason(tmp_path, line):
    Image.new("RGB", (640, 360)).save(tmp_path / "view.png")
    html = written(tmp_path, [camera(routes=[route("1", line)], trails=[], picture=tmp_path / "view.png")])
    assert "<image" not in html
    assert "not its pixels" in html
