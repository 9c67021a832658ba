"""Checks of masking: t-tests on simulated traces, and exact probing."""

from .campaign import Leak, LeakageReport, measure_leakage
from .machine import SecretSteers
from .probing import check_probing

__all__ = ["Leak", "LeakageReport", "SecretSteers", "check_probing", "measure_leakage"]
