"""Every check that an audit runs on one dataset: the routine ones, and the deeper ones of this package."""

from boxscribe.pipelines.audit import faithfulness, near_duplicates
from boxscribe.pipelines.checks.registry import ROUTINE_CHECKS, defined_in

AUDIT_VERSION = 2
"""Raise it when a deeper check finds other rows than before. It is part of a filtered dataset's fingerprint."""

AUDIT_CHECKS = ROUTINE_CHECKS | defined_in(faithfulness, near_duplicates)
