"""What the three dashboards show."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

from tools.dashboards.panels import SOURCE, Column, graph, html, number, ranking

FOLDER = Path(__file__).parents[2] / "deploy" / "grafana" / "dashboards"
PAGES = "http://localhost:9464"
THIS = '{camera="$camera"}'
WORKERS = '{job="wayfield"}'
SILENT_SECONDS = 15 * 60
PAIR = "entry, entry_name, exit, exit_name"
LIVE_PAIRS = 'entry!="ended"'  # that series steps up when a door ends, which is no traffic

# Chosen.
SMOOTHING = "15m"  # journeys are counted as they end, so a shorter window is mostly noise
FLEET_PAIRS = 100  # rows in the fleet's door-to-door table

IN_VIEW = "The mean over 15 minutes, by Little's law: the seconds of the journeys that end in each second."


# A camera's counters never restart from zero, but step back a little after a crash. To rate() that is a restart, and
# so a spike. They also move between workers, whose series then overlap: hence max.
def per_second(series: str, by: str = "camera", window: str = "$__rate_interval") -> str:
    return f"max by ({by}) (clamp_min(deriv({series}[{window}]), 0))"


def smoothed(series: str, by: str = "camera") -> str:
    return per_second(series, by, SMOOTHING)


def growth(series: str, by: str, window: str) -> str:
    most, least = f"max_over_time({series}[{window}])", f"min_over_time({series}[{window}])"
    return f"(max by ({by}) ({most}) - min by ({by}) ({least}))"


def last_hour(series: str, by: str = "camera") -> str:
    return growth(series, by, "1h")


def mean(seconds: str, journeys: str) -> str:
    """With no journeys there is no value."""
    return f"{seconds} / ({journeys} > 0)"


def day_graph(title: str, unit: str, queries: dict[str, str], stacked: bool = False, note: str = "") -> Any:
    return graph(title, unit, queries, stacked=stacked, note=note).time_from("24h")


def now(series: str) -> str:
    return f"max by (camera) ({series})"


def quiet(selector: str = "") -> str:
    return f"(time() - {now('wayfield_last_message_timestamp_seconds' + selector)})"


def worker_rate(series: str, by: str = "") -> str:
    return f"sum by ({by}) (rate({series}[$__rate_interval]))"


def quantiles(histogram: str) -> dict[str, str]:
    buckets = worker_rate(f"{histogram}_bucket", "le")
    return {"median": f"histogram_quantile(0.5, {buckets})", "99%": f"histogram_quantile(0.99, {buckets})"}


def incidents(selector: str = "") -> list[Any]:
    by, opened = "camera, kind, severity", "wayfield_incidents_total" + selector
    open_now = f"max by ({by}) (wayfield_open_incidents{selector})"
    ago = f"time() - max by ({by}) (wayfield_last_incident_timestamp_seconds{selector})"
    shown = f"({open_now} > 0 or {ago} < 3600)"
    columns = [Column("Open", f"{open_now} and {shown}", red_from=1), Column("Last news", f"{ago} and {shown}", "s")]
    note = "Those that are open, and those of the last hour. A camera's page draws and explains its open ones."
    return [
        number("Open incidents", f"sum({open_now}) or vector(0)", red_from=1).height(6),
        number("Incidents, last 24 h", f"sum({growth(opened, 'camera, kind', '24h')})").height(6),
        ranking("Incidents", by.split(", "), columns, 16, 6, note),
    ]


def fleet_journeys() -> list[Any]:
    journeys, seconds = "wayfield_journeys_total", "wayfield_journey_seconds_total"
    hour, rate, in_view = f"sum({last_hour(journeys)})", f"sum({smoothed(journeys)})", f"sum({smoothed(seconds)})"
    pairs, pair_seconds = (
        last_hour(f"wayfield_door_{name}_total{{{LIVE_PAIRS}}}", f"camera, {PAIR}")
        for name in ("journeys", "journey_seconds")
    )
    busiest = f"topk({FLEET_PAIRS}, {pairs} > 0)"
    columns = [Column("Journeys", busiest), Column("Travel time", mean(pair_seconds, busiest), "s")]
    note = f"The {FLEET_PAIRS} busiest pairs of doors. Travel times are means."
    return [
        number("Journeys, last hour", hour).span(6),
        number("In view", in_view).description(IN_VIEW).span(6),
        number("Mean stay, last hour", mean(f"sum({last_hour(seconds)})", hour), "s").span(6),
        number("Doors", f"sum({now('wayfield_doors')})").span(6),
        ranking("Door to door, last hour", ["camera", *PAIR.split(", ")], columns, 24, 10, note),
        day_graph("Journeys an hour", "short", {"journeys": f"3600 * {rate}"}),
        day_graph("Mean travel time", "s", {"all journeys": mean(in_view, rate)}),
        day_graph("Number in view", "short", {"in view": in_view}, note=IN_VIEW),
    ]


def fleet_health() -> list[Any]:
    flagged = f"sum by (camera) ({last_hour('wayfield_anomalies_total', 'camera, kind')})"
    tracks, alerts = last_hour("wayfield_tracks_total"), last_hour("wayfield_alerts_total")
    changes, silent = last_hour("wayfield_scene_changes_total"), f"({quiet()} > bool {SILENT_SECONDS})"
    columns = [
        Column("Attention", f"100 * ({silent} or 0 * {alerts}) + 50 * {changes} + {alerts}", red_from=50),
        Column("Quiet for", quiet(), "s", SILENT_SECONDS),
        Column("Scene changes", changes, red_from=1),
        Column("Alerts", alerts),
        Column("Flagged", f"{flagged} / clamp_min({tracks}, 1)", "percentunit", 0.1),
        Column("Journeys", last_hour("wayfield_journeys_total")),
        Column("Tracks", tracks),
        Column("Routes", now("wayfield_routes")),
        Column("Warm-up", now("wayfield_warm_up_ratio"), "percentunit"),
    ]
    note = "Counts are for the last hour. Attention is 100 if silent, 50 for a scene change and 1 for each alert."
    by_kind = f"3600 * sum by (kind) ({per_second('wayfield_anomalies_total', 'camera, kind')})"
    by_cause = f"60 * sum by (cause) ({per_second('wayfield_discards_total', 'camera, cause')})"
    return [
        number("Cameras", f"count({now('wayfield_routes')})"),
        number("Silent", f"sum({silent})", red_from=1),
        number("Warming up", f"sum({now('wayfield_warm_up_ratio')} < bool 1)"),
        number("Scene changes, last hour", f"sum({changes})", red_from=1),
        number("Alerts, last hour", f"sum({alerts})"),
        number("Routes", f"sum({now('wayfield_routes')})"),
        ranking("Cameras, worst first", ["camera"], columns, 24, 14, note),
        graph("Tracks a minute", "short", {"tracks": f"60 * sum({per_second('wayfield_tracks_total')})"}),
        graph("Flagged tracks an hour", "short", {"{{kind}}": by_kind}, stacked=True),
        graph("Sightings left out a minute", "short", {"{{cause}}": by_cause}, stacked=True),
    ]


def camera_journeys() -> list[Any]:
    name = "name=${camera:percentencode}"
    picture = (
        f'<a href="${{pages}}/camera?{name}" target="_blank">'
        f'<img src="${{pages}}/map.svg?{name}&amp;at=${{__to}}" style="width:100%;height:100%;object-fit:contain" '
        'alt="No map: set Worker address, above, to one that your browser can reach."></a>'
    )
    journeys, seconds = "wayfield_journeys_total" + THIS, "wayfield_journey_seconds_total" + THIS
    pairs, pair_seconds = (
        f'wayfield_door_{name}_total{{camera="$camera", {LIVE_PAIRS}}}' for name in ("journeys", "journey_seconds")
    )
    day, rates = growth(pairs, PAIR, "24h"), smoothed(pairs, PAIR)
    columns = [
        Column("Journeys, 24 h", day),
        Column("Last hour", last_hour(pairs, PAIR)),
        Column("Travel time", mean(growth(pair_seconds, PAIR, "24h"), day), "s"),
    ]
    note = "Travel times are means over 24 hours. Pairs with no series of their own are under 'other'."
    legend = "{{entry_name}} to {{exit_name}}"
    routes, by_route = 'wayfield_route_journeys_total{camera="$camera", route!="ended"}', "class, route, name"
    on_routes = {"{{name}} ({{class}})": f"60 * {per_second(routes, by_route)}"}
    return [
        number("Journeys, last hour", last_hour(journeys)).span(6),
        number("In view", smoothed(seconds)).description(IN_VIEW).span(6),
        number("Mean stay, last hour", mean(last_hour(seconds), last_hour(journeys)), "s").span(6),
        number("Doors", now("wayfield_doors" + THIS)).span(6),
        ranking("Door to door", PAIR.split(", "), columns, 12, 16, note),
        html("Route map", picture, 12, 16, "Click for the recent alerts, and why each was raised."),
        day_graph("Journeys an hour", "short", {legend: f"3600 * {rates}"}, stacked=True),
        day_graph("Mean travel time", "s", {legend: mean(smoothed(pair_seconds, PAIR), rates)}),
        day_graph("Number in view", "short", {"in view": smoothed(seconds)}, note=IN_VIEW),
        ranking("Routes", by_route.split(", "), [Column("Journeys, last hour", last_hour(routes, by_route))], 8, 8),
        graph("Journeys a minute on each route", "short", on_routes, 16, stacked=True),
    ]


def camera_health() -> list[Any]:
    flows = "wayfield_route_tracks_total" + THIS
    on_routes = {
        "{{name}}": f"60 * {per_second(flows, 'route, name')}",
        "no route": f"60 * {per_second('wayfield_unrouted_tracks_total' + THIS)}",
    }
    alerts = {
        "published": f"3600 * {per_second('wayfield_alerts_total' + THIS)}",
        "muted": f"3600 * {per_second('wayfield_muted_alerts_total' + THIS)}",
    }
    sightings = {
        "taken": per_second("wayfield_sightings_total" + THIS),
        "left out: {{cause}}": per_second("wayfield_discards_total" + THIS, "cause"),
    }
    by_kind = {"{{kind}}": f"3600 * {per_second('wayfield_anomalies_total' + THIS, 'kind')}"}
    model = {"clusters": now("wayfield_clusters" + THIS), "routes": now("wayfield_routes" + THIS)}
    return [
        number("Quiet for", quiet(THIS), "s", SILENT_SECONDS),
        number("Tracks, last hour", last_hour("wayfield_tracks_total" + THIS)),
        number("Alerts, last hour", last_hour("wayfield_alerts_total" + THIS)),
        number("Routes", now("wayfield_routes" + THIS)),
        number("Warm-up", now("wayfield_warm_up_ratio" + THIS), "percentunit"),
        number("Learning frozen", now("wayfield_frozen" + THIS), "bool_yes_no", 1),
        graph("Tracks a minute on each route", "short", on_routes, 16, stacked=True),
        graph("Flagged tracks an hour", "short", by_kind, stacked=True, note="Before any budget or mute."),
        graph("Alerts an hour", "short", alerts),
        graph("Sightings a second", "short", sightings),
        graph("Clusters and routes", "short", model),
        graph("Open tracks", "short", {"open": now("wayfield_open_tracks" + THIS)}, 12),
        graph("Saved state", "bytes", {"size": now("wayfield_state_bytes" + THIS)}, 12),
    ]


def service() -> list[Any]:
    def each(query: str) -> dict[str, str]:
        return {"{{instance}}": query}

    def by(label: str, series: str) -> dict[str, str]:
        return {"{{" + label + "}}": worker_rate(series, label)}

    return [
        number("Workers up", f"sum(up{WORKERS})"),
        number("Workers down", f"sum(1 - up{WORKERS})", red_from=1),
        number("Partitions at work", "sum(wayfield_partitions)"),
        number("Lag, in records", "sum(wayfield_lag_records)", red_from=1000),
        number("Oldest unsaved work", "max(wayfield_unsaved_seconds)", "s", 300),
        number("Flooding sources", "sum(wayfield_paused_sources)", red_from=1),
        graph("Messages a second", "short", by("instance", "wayfield_source_messages_total"), stacked=True),
        graph("Latency", "s", quantiles("wayfield_latency_seconds"), note="From Kafka's timestamp to the camera."),
        graph("Lag, in records", "short", each("wayfield_lag_records")),
        graph("Events a second", "short", by("type", "wayfield_events_total")),
        graph("Dead letters a second", "short", by("cause", "wayfield_dead_letters_total")),
        graph("Cameras", "short", each("count by (instance) (wayfield_routes)"), stacked=True),
        graph("Merge time", "s", quantiles("wayfield_merge_seconds")),
        graph("Checkpoint time", "s", quantiles("wayfield_checkpoint_seconds")),
        graph("Checkpoint writes", "Bps", by("instance", "wayfield_checkpoint_bytes_total")),
        graph("CPU, of one core", "percentunit", by("instance", "process_cpu_seconds_total" + WORKERS)),
        graph("Memory", "bytes", each("process_resident_memory_bytes" + WORKERS)),
        graph("Saved state", "bytes", each("sum by (instance) (wayfield_state_bytes)"), stacked=True),
    ]


def current_files() -> dict[Path, str]:
    cameras = (
        dashboard.QueryVariable("camera")
        .label("Camera")
        .datasource(SOURCE)
        .query("label_values(wayfield_routes, camera)")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.NATURAL_ASC)
    )
    return {
        FOLDER / f"{name}.json": _dashboard(name, panels, variables)
        for name, panels, variables in (
            ("fleet", incidents() + fleet_journeys() + fleet_health(), []),
            ("camera", incidents(THIS) + camera_journeys() + camera_health(), [cameras]),
            ("service", service(), []),
        )
    }


def _dashboard(name: str, panels: list[Any], variables: list[Any]) -> str:
    pages = (
        dashboard.TextBoxVariable("pages")
        .label("Worker address")
        .description("Any worker's HTTP address, as your browser reaches it. The maps come from there.")
        .default_value(PAGES)
        .current(VariableOption(text=PAGES, value=PAGES))
    )
    siblings = dashboard.DashboardLink("Wayfield").type(DashboardLinkType.DASHBOARDS).tags(["wayfield"])
    board = (
        dashboard.Dashboard(f"Wayfield {name}")
        .uid(f"wayfield-{name}")
        .tags(["wayfield"])
        .refresh("30s")
        .time("now-1h", "now")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(siblings.keep_time(True).include_vars(True))
    )
    for variable in (dashboard.DatasourceVariable("datasource").label("Source").type("prometheus"), *variables, pages):
        board.with_variable(variable)
    for index, panel in enumerate(panels, start=1):
        board.with_panel(panel.id(index))
    return json.dumps(board.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
