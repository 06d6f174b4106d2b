"""Estimate the chance that a sentence is true, by a logistic regression that is fitted on the validation split."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.optimize import minimize
from scipy.special import expit

from boxscribe.labels.roles import LIFE_ROLES
from boxscribe.schemas.base import VersionedJson
from boxscribe.training.inference.verification import Candidate

_PRIOR = np.array([2.0, 1.0, 0.1, -3.0, 0.0, 0.0, 0.0])
"""The weights towards which the fit is drawn, and which decide what a small validation split can't."""
_LOWEST_LOG_P = -20.0


def features(candidate: Candidate) -> list[float]:
    log_p_T = [max(log_p, _LOWEST_LOG_P) for log_p in candidate.log_p_T] or [0.0]
    checked = candidate.checked
    facts = {token.field for token in checked.tokens if token.role not in ("name", *LIFE_ROLES)} - {None}
    return [
        1.0,
        fmean(log_p_T),
        min(log_p_T),
        checked.is_garbled or checked.unsupported > 0,
        candidate.is_trimmed,
        any(token.is_nationality and token.field is None for token in checked.tokens),
        len(facts),
    ]


class Calibration(VersionedJson):
    weights: Annotated[list[float], Field(min_length=len(_PRIOR), max_length=len(_PRIOR))]
    """One for each of `features`."""
    rows: int
    confirmed: int
    """The number of the rows whose sentence was confirmed by their table and their reference."""
    of_biographies: bool = False
    """Whether nearly all rows were biographies, so that the model writes one for any table."""

    @classmethod
    def fit(cls, candidates: Sequence[Candidate], is_confirmed: Sequence[bool], of_biographies: bool) -> Self:
        feature_NK, label_N = np.array(list(map(features, candidates)), float), np.array(is_confirmed, float)

        def loss(weight_K: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            logit_N, shift_K = feature_NK @ weight_K, weight_K - _PRIOR
            value = (np.logaddexp(0, logit_N) - label_N * logit_N).sum() + shift_K @ shift_K / 2
            return value, feature_NK.T @ (expit(logit_N) - label_N) + shift_K

        weights = minimize(loss, _PRIOR, jac=True).x
        return cls(
            weights=weights.tolist(), rows=len(label_N), confirmed=sum(is_confirmed), of_biographies=of_biographies
        )

    def confidence(self, candidate: Candidate) -> float:
        return round(float(expit(np.dot(self.weights, features(candidate)))), 3)
