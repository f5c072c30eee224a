"""Neighbouring classes get different colours."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from geotaxonomy.core.outputs.colours import MOST_OWN_COLOURS, class_colours, colours_apart
from geotaxonomy.core.outputs.legend.neighbours import lie_apart, neighbouring_classes
from geotaxonomy.core.progress import Progress


def patchwork(count, side, seed=0):
    """Pixels in the Voronoi cells of random centres, and the classes of pixels that touch."""
    pixels = np.indices((side, side)).reshape(2, -1).T.astype(float)
    centres = np.random.default_rng(seed).choice(len(pixels), count, replace=False)
    labels = KDTree(pixels[centres]).query(pixels)[1].astype(np.int64)
    image = labels.reshape(side, side)
    across = np.column_stack((image[:, :-1].ravel(), image[:, 1:].ravel()))
    down = np.column_stack((image[:-1].ravel(), image[1:].ravel()))
    touching = np.vstack((across, down))
    return pixels, labels, touching[touching[:, 0] != touching[:, 1]]


def colours_of(places, labels, count):
    return colours_apart(count, neighbouring_classes(places, labels, count, Progress()))


def share_alike(colours, touching):
    """Of the length of all borders, where no channel differs by an eighth of its range."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    return (np.ptp(channels[touching], axis=1).max(axis=1) < 32).mean()


@pytest.mark.parametrize(("count", "side"), [(30, 100), (200, 200), (2000, 300), (12_000, 400)])
def test_classes_that_touch_look_different(count, side):
    places, labels, touching = patchwork(count, side)
    colours = colours_of(places, labels, count)
    assert share_alike(colours, touching) < 0.002
    assert len(set(colours)) == count or count > MOST_OWN_COLOURS
    if count > 30:
        assert share_alike(class_colours(count), touching) > 0.01


def test_the_order_of_the_rows_changes_no_colour():
    places, labels, _ = patchwork(60, 80)
    places = places * 0.1 + 5e5
    order = np.random.default_rng(1).permutation(len(labels))
    assert colours_of(places[order], labels[order], 60) == colours_of(places, labels, 60)


@pytest.mark.parametrize("slope", [0, 1], ids=["one place", "a line"])
def test_classes_without_any_area_get_their_own_colours(slope):
    places = np.arange(40.0)[:, None] * [slope, slope]
    assert len(set(colours_of(places, np.arange(40) // 2, 20))) == 20


def test_patches_lie_apart_and_a_mixture_does_not():
    places, labels, _ = patchwork(5, 40)
    assert lie_apart(places, labels, 5)
    assert lie_apart(places, (places[:, 0] < 20).astype(np.int64), 2)
    assert not lie_apart(places, np.random.default_rng(0).permutation(labels), 5)
