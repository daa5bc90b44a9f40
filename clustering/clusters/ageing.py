"""How clusters fade, and which ones leave the table."""

from clustering.arrays import Record
from clustering.clusters.field import prune_field
from clustering.clusters.state import MAX_CLUSTERS, Clusters
from clustering.clusters.statistics import fade_cluster
from clustering.geometry.lines import length_of
from clustering.geometry.path import MIN_TRACK_LENGTH
from clustering.jit import kernel

HALF_LIFE_TRACKS = 10_000  # Chosen: days of a busy camera's traffic
UNFADING_WEIGHT = 20.0  # Chosen: a route ends by retirement, never by fading
LONGEST_CLUSTER = 50.0  # Chosen: a longer one was learned at a wrong scale


@kernel
def age_clusters(clusters: Clusters, parameters: Record, age: Record, scene_since: int) -> None:
    """Remove the clusters that are too old or were learned at a wrong scale, and fade the rest."""
    table, tracks_passed = clusters.table, age.tracks - clusters.header.merged_at_track
    for i in range(clusters.header.count - 1, -1, -1):
        if not MIN_TRACK_LENGTH < length_of(table[i].line) < LONGEST_CLUSTER:
            remove_cluster(clusters, i)
    for i in range(clusters.header.count - 1, -1, -1):
        if _is_too_old(table[i], parameters, age, scene_since):
            remove_cluster(clusters, i)
            continue
        if table[i].weight > max(UNFADING_WEIGHT, 2 * parameters.route_min_tracks):
            fade_cluster(table[i], 0.5 ** min(tracks_passed / HALF_LIFE_TRACKS, 1.0))
        prune_field(table[i])


@kernel
def make_room(clusters: Clusters, age: Record) -> int:
    """The row for a new cluster. A full table first gives up its lightest and stalest."""
    header = clusters.header
    if header.count == MAX_CLUSTERS:
        header.evictions += 1
        remove_cluster(clusters, _least_missed(clusters, age))
    header.count += 1
    return int(header.count - 1)


@kernel
def remove_cluster(clusters: Clusters, i: int) -> None:
    clusters.header.count -= 1
    clusters.table[i] = clusters.table[clusters.header.count]


@kernel
def _is_too_old(cluster: Record, parameters: Record, age: Record, scene_since: int) -> bool:
    """Part of a route must be old by the calendar too, unless the whole scene has changed since it was used."""
    return bool(
        age.tracks - cluster.used_at_track > parameters.retire_after_tracks
        and (
            not cluster.group
            or age.seconds - cluster.used_at_seconds > parameters.retire_after_seconds
            or cluster.used_at_track < scene_since
        )
    )


@kernel
def _least_missed(clusters: Clusters, age: Record) -> int:
    choice, most = 0, -1.0
    for i in range(clusters.header.count):
        cluster = clusters.table[i]
        # Capping the age of a route's cluster lets it outlive a long spell of other traffic.
        unused = age.tracks - cluster.used_at_track
        staleness = (min(unused, MAX_CLUSTERS) if cluster.group else unused) / cluster.weight**2
        if staleness > most:
            choice, most = i, staleness
    return choice
