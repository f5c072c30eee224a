"""Says what is proven about an answer, and for which choices of sites that holds."""

from __future__ import annotations

import math

from ...outputs.outcome import Outcome
from ...outputs.report.key import length
from ...outputs.wording import number, percent
from ...text import tr
from .problem import PROVEN_GAP
from .site_list import CANDIDATES
from .siting import Siting, totals

_SHOWN_DIGITS = 3  # of a length
_SHARE_STEPS = 1000  # a percentage is shown with one decimal


def proof_sentence(criterion: float, bound: float | None) -> str:
    """How far the answer can be from the best. The gap is rounded up, so that it stays true."""
    if bound is not None and _is_proven(criterion, bound):
        return tr("This is the best possible.")
    if not bound:
        return tr("This is the best that was found. How far it is from the best is not proven.")
    gap = 100 * abs(criterion - bound) / bound
    decimals = 1 if gap > 0.1 else 2
    rounded_up = math.ceil(gap * 10**decimals) / 10**decimals
    return tr("At most {gap}% from the best possible.").format(gap=f"{rounded_up:.{decimals}f}")


def proof_details(outcome: Outcome) -> str:
    """What `proof_sentence` is about: in a cover, for one, it is not the trips."""
    sitings = [part.found_as(Siting) for part in outcome.parts]
    criterion, bound, _ = totals(sitings)
    if not bound:
        return ""
    text = _limit(outcome, sitings, criterion, bound).format(sites=_allowed_sites(outcome, sitings))
    if len(sitings) > 1:
        text += " " + tr("Each group is solved by itself, and counts its own sites.")
    return text


def _is_proven(criterion: float, bound: float) -> bool:
    return abs(criterion - bound) <= PROVEN_GAP * criterion


def _limit(outcome: Outcome, sitings: list[Siting], criterion: float, bound: float) -> str:
    """Limits are rounded away from the answer, so that they stay true."""
    demand = sitings[0].demand
    weight = sum(siting.total_weight for siting in sitings)
    if demand.count is None:
        text = tr("With {sites}, no solution has fewer sites than {limit}.")
        limit = number(bound)
    elif _is_proven(criterion, bound):
        if demand.radius is None:
            return tr("With {sites}, no solution has a shorter mean trip.")
        return tr("With {sites}, no solution serves more.")
    elif demand.radius is None:
        text = tr("With {sites}, no solution has a mean trip below {limit}.")
        step = 10.0 ** (math.floor(math.log10(bound / weight)) + 1 - _SHOWN_DIGITS)
        limit = length(outcome, math.floor(bound / weight / step) * step)
    else:
        text = tr("With {sites}, no solution serves more than {limit}.")
        limit = percent(min(math.ceil(bound / weight * _SHARE_STEPS) / _SHARE_STEPS, 1))
    return text.replace("{limit}", limit)


def _allowed_sites(outcome: Outcome, sitings: list[Siting]) -> str:
    has_new = any(siting.sites.is_new.any() or siting.idle.is_new.any() for siting in sitings)
    if not has_new:
        return tr("the existing sites")
    if outcome.values["ANYWHERE"]:
        return tr("new sites anywhere")
    if CANDIDATES in sitings[0].layers:
        return tr("new sites at the candidates")
    return tr("new sites at the input's features")
