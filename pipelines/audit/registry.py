"""Every check that an audit runs on one dataset: the routine ones, and the deeper ones defined here."""

from boxscribe.pipelines.audit import faithfulness as prose
from boxscribe.pipelines.audit import near_duplicates as duplicates
from boxscribe.pipelines.checks import registry as routine

AUDIT_VERSION = 2
"""Raise it when a deeper check is added or finds other rows, so that filtered datasets lapse."""

CATALOGUE = routine.CATALOGUE | routine.defined_in(prose, duplicates)
