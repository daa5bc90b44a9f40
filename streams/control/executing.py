"""Carrying out an operator's command on a camera's stages."""

from typing import NamedTuple

from clustering.results import Route, RouteChange
from streams.control import commands
from streams.control.commands import Command, Refused
from streams.control.model_file import ModelFile, decode_model
from streams.pipeline.alert.mutes import Mutes
from streams.pipeline.judge.stage import Judge
from streams.pipeline.label.labels import RouteLabels
from streams.pipeline.order.stage import Order


class Controls(NamedTuple):
    """The parts of a camera that commands change."""

    camera: str
    order: Order
    judge: Judge
    labels: RouteLabels
    mutes: Mutes


def execute(command: Command, controls: Controls) -> list[RouteChange]:
    """Returns what is to be announced of the routes. Raises Refused before it changes anything."""
    model, labels = controls.judge.model, controls.labels
    match command.action:
        case commands.NameRoute(route, name):
            named = _route(controls, route)
            labels.name(route, name, model)
            return [RouteChange("updated", named)]
        case commands.Forbid(route, forbidden):
            changed = labels.forbid(_route(controls, route).id, forbidden, model)
            return [RouteChange("updated", other) for other in model.routes() if other.id in changed]
        case commands.Mute(kinds, until):
            controls.mutes.until.update(dict.fromkeys(kinds, until))
        case commands.Unmute(kinds):
            controls.mutes.lift(kinds, command.time)
        case commands.Freeze(frozen):
            controls.judge.state.frozen = frozen
        case commands.Reset():
            model.reset()
            controls.judge.state.frozen = False
        case commands.Import(file):
            _import(controls, decode_model(file))
    return model.take_changes()


def _route(controls: Controls, route_id: str) -> Route:
    routes = {route.id: route for route in controls.judge.model.routes()}
    if route_id not in routes:
        known = f"Its routes are {', '.join(routes)}." if routes else "It has none yet."
        raise Refused(f"Camera {controls.camera!r} has no route {route_id!r}. {known}")
    return routes[route_id]


def _import(controls: Controls, file: ModelFile) -> None:
    frame_size = controls.order.frame_size
    if file.frame_size and frame_size and file.frame_size != frame_size:
        sizes = ("{:g}x{:g}".format(*size) for size in (file.frame_size, frame_size))
        raise Refused("The model was learned on frames of {}, but this camera's are {}.".format(*sizes))
    controls.labels.replace_with(file.labels, controls.judge.model.replace_state(file.model))
    controls.labels.keep_named(controls.judge.model)
    if file.frame_size:
        controls.order.scale_to(*file.frame_size)
