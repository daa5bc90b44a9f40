"""Describes a camera to an operator."""

from streams.camera import Camera
from streams.control.replies import CameraStatus, Reply, RouteStatus


def camera_status(camera: Camera) -> CameraStatus:
    census = camera.model.census()
    return CameraStatus(
        camera=camera.name,
        tracks=camera.counts()["tracks"],
        learned_tracks=census.tracks,
        routes=census.routes,
        warm_up=census.warm_up,
        last_time=camera.last_time,
        frozen=camera.frozen,
        mutes=dict(camera.mutes),
        muted=dict(camera.muted),
    )


def describe(camera: Camera, with_model: bool = False) -> Reply:
    routes = [
        RouteStatus(
            id=route.id,
            name=camera.route_names.get(route.id),
            forbidden=route.id in camera.forbidden_routes,
            object_class=route.object_class,
            volume=route.volume,
            travel_time=route.travel_time,
            entry=route.line[0],
            exit=route.line[-1],
        )
        for route in camera.model.routes()
    ]
    return Reply([camera_status(camera)], routes, camera.export() if with_model else b"")
