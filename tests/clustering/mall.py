"""A narrow mall, 10 m wide, in which people wander from shop to shop and the tracker often loses them."""

import numpy as np

from wayfield import Track

WIDTH, SHOPS = 10.0, 14
DAY = 14 * 3600  # its opening hours


def mall_day(people, seed=0, length=120.0):
    """Tracks in the order in which they end. The crowd comes from the west early in the day, and from the east late."""
    rng = np.random.default_rng(seed)
    shops = np.c_[rng.uniform(5, length - 5, SHOPS), WIDTH * (np.arange(SHOPS) % 2)]
    doors = np.r_[[(0, WIDTH / 2), (length, WIDTH / 2)], shops]
    appeal, tracks = rng.dirichlet(np.full(SHOPS, 2.0)), []
    for start in rng.uniform(0, DAY, people):
        west = 0.45 - 0.3 * start / DAY
        entry, leave = rng.choice(len(doors), 2, replace=False, p=np.r_[west, 0.6 - west, 0.4 * appeal])
        windows = shops[rng.choice(SHOPS, rng.poisson(0.7), p=appeal)]
        points = _wander(np.r_[[doors[entry]], windows, [doors[leave]]], rng)
        t = start + np.arange(len(points))
        losses = np.flatnonzero(rng.random(len(t)) < 1 / 60)
        pieces = [piece[2:] for piece in np.split(np.arange(len(t)), losses)]
        tracks += [Track(t[piece], *points[piece].T) for piece in pieces if len(piece) >= 5]
    return sorted(tracks, key=lambda track: track.t[-1])


def _wander(stops, rng):
    """A point a second, by way of a place somewhere across the mall every 12 m or so."""
    corners = [stops[0] + rng.normal(0, 0.7, 2)]
    for stop in stops[1:]:
        between = np.linspace(corners[-1][0], stop[0], int(abs(stop[0] - corners[-1][0]) / 12) + 2)[1:-1]
        side = rng.uniform(2, WIDTH - 2)
        corners += [*np.c_[between, rng.normal(side, 1.5, len(between)).clip(0, WIDTH)], stop + rng.normal(0, 0.7, 2)]
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    steps = np.arange(0, along[-1], rng.uniform(0.8, 1.5))
    points = np.transpose([np.interp(steps, along, axis) for axis in np.transpose(corners)])
    return points + rng.normal(0, 0.15, points.shape)
