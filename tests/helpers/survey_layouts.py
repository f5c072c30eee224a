"""Simulated surveys: known features laid out in several ways, and new ones whose truth is known."""

from dataclasses import dataclass

import numpy as np

from geotaxonomy import core
from geotaxonomy.core.progress import Progress

SIDE = 10_000  # metres
FIELDS = 6
CLASSES = 3


@dataclass
class Features:
    places: np.ndarray
    points: np.ndarray
    targets: np.ndarray
    sites: np.ndarray | None = None

    def take(self, rows):
        sites = None if self.sites is None else self.sites[rows]
        return Features(self.places[rows], self.points[rows], self.targets[rows], sites)


def parcels(seed, count=60, each=20, noise=0.15, width=100):
    """Each parcel has one class and values of its own, which its points nearly repeat."""
    random = np.random.default_rng(seed)
    means = random.normal(0, 0.6, (CLASSES, FIELDS))

    def draw(count, each):
        classes = random.permutation(count) % CLASSES
        values = means[classes] + random.normal(size=(count, FIELDS))
        centres = random.uniform(0, SIDE, (count, 2))
        sites = np.arange(count).repeat(each)
        places = centres[sites] + random.uniform(-width / 2, width / 2, (len(sites), 2))
        points = values[sites] + random.normal(0, noise, (len(sites), FIELDS))
        return Features(places, points, classes[sites], sites)

    return draw(count, each), draw(1000, 2)


def unequal_parcels(seed):
    """30 parcels of 2 to 80 points."""
    known, new = parcels(seed, count=30, each=80, noise=0.25)
    sizes = np.random.default_rng(seed).lognormal(2.2, 1.1, 30).clip(2, 80)
    return known.take(np.arange(30 * 80) % 80 < sizes[known.sites]), new


def parcels_and_singles(seed):
    """12 parcels of 30 points, and 108 single points."""
    known, new = parcels(seed, count=120, each=30, noise=0.25)
    return known.take((known.sites < 12) | (np.arange(120 * 30) % 30 == 0)), new


def few_parcels(seed, count=9):
    return parcels(seed, count, each=40, noise=0.3, width=800)


def _landscape(random, places):
    """Smooth fields, and classes that follow them and something smooth that is not measured."""
    places = np.vstack((places, random.uniform(0, SIDE, (2000, 2))))

    def smooth(count, reach):
        waves = random.normal(0, 1 / reach, (count, 2, 40))
        phases = random.uniform(0, 2 * np.pi, (count, 1, 40))
        return np.cos(places @ waves + phases).sum(axis=2).T / np.sqrt(20)

    points = smooth(FIELDS, 700)
    scores = points[:, :CLASSES] + 0.5 * points[:, CLASSES:] ** 2 + smooth(CLASSES, 500)
    points = points + random.normal(0, 0.05, points.shape)
    arrays = (places, points, scores.argmax(axis=1))
    return Features(*(a[:-2000] for a in arrays)), Features(*(a[-2000:] for a in arrays))


def clumps(seed, count=40, each=15):
    random = np.random.default_rng(seed)
    centres = random.uniform(0, SIDE, (count, 2)).repeat(each, axis=0)
    return _landscape(random, centres + random.normal(0, 80, centres.shape))


def lines(seed, count=5, each=120):
    random = np.random.default_rng(seed)
    across = ((np.arange(count) + 0.5) * SIDE / count).repeat(each)
    along = np.tile(np.linspace(0, SIDE, each), count)
    return _landscape(random, np.column_stack((across + random.normal(0, 10, len(across)), along)))


def scattered(seed, size=400):
    random = np.random.default_rng(seed)
    return _landscape(random, random.uniform(0, SIDE, (size, 2)))


def beside(seed):
    """Samples in the west half, and new features in the east."""
    random = np.random.default_rng(seed)
    known, new = _landscape(random, random.uniform(0, (SIDE / 2, SIDE), (400, 2)))
    return known, new.take(new.places[:, 0] > 0.55 * SIDE)


def visits(seed):
    """100 sites, each visited up to eight times, with errors of position and of measurement."""
    random = np.random.default_rng(seed)
    places = random.uniform(0, SIDE, (100, 2)).repeat(random.integers(1, 9, 100), axis=0)
    survey = _landscape(random, places + random.normal(0, 5, places.shape))
    for features in survey:
        features.points += random.normal(0, 0.2, features.points.shape)
    return survey


OTHER_LAYOUTS = {
    "few parcels": few_parcels,
    "unequal parcels": unequal_parcels,
    "parcels and singles": parcels_and_singles,
    "visits": visits,
    "beside": beside,
}
LAYOUTS = {"parcels": parcels, "clumps": clumps, "lines": lines, "scattered": scattered}


def coin_tosses(seed, sites=200, each=10, levels=256, jitter=0.0):
    """Sites with four integer bands and a class that has nothing to do with them, repeated."""
    random = np.random.default_rng(seed)
    rows = np.arange(sites).repeat(each)
    bands = random.integers(levels, size=(sites, 4))[rows]
    return bands + random.normal(0, jitter, bands.shape), random.permutation(sites)[rows] % 2


def claimed_and_true(tool, known, new, **keywords):
    """The accuracy claimed, the mean confidence on the new features, and the accuracy on them."""
    given = {"locations": known.places, "new_points": new.points, "new_locations": new.places}
    fitted = getattr(core, tool)(known.points, known.targets, **given | keywords)
    answers = fitted.recogniser.answer(len(new.points), new.points.__getitem__, Progress())
    right = fitted.classes[answers.predicted] == new.targets
    return fitted.accuracy, answers.confidence.mean(), right.mean()
