"""The model's settings, in the form that kernels read. They are not stored."""

import math

from clustering.arrays import Array
from clustering.settings import ModelSettings
from clustering.state.tables import f8, i8, new_table, record_type

PARAMETERS = record_type(
    match_distance=f8(),  # negative: learned
    merge_distance=f8(),  # negative: follows the match distance
    merge_every=i8(),
    route_min_tracks=f8(),
    retire_after_tracks=i8(),
    retire_after_seconds=f8(),
    warm_up_tracks=i8(),
    flag_score=f8(),
)


def parameters_of(settings: ModelSettings) -> Array:
    parameters = new_table(PARAMETERS)
    parameters["match_distance"] = -1 if settings.match_distance is None else settings.match_distance
    parameters["merge_distance"] = -1 if settings.merge_distance is None else settings.merge_distance
    parameters["merge_every"] = settings.merge_every
    parameters["route_min_tracks"] = settings.route_min_tracks
    parameters["retire_after_tracks"] = settings.retire_after_tracks
    parameters["retire_after_seconds"] = settings.retire_after_days * 86_400
    parameters["warm_up_tracks"] = settings.warm_up_tracks
    parameters["flag_score"] = -math.log10(settings.flag_share) if settings.flag_share else math.inf
    return parameters
