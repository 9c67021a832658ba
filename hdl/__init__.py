"""The hardware, in Amaranth alone."""

from . import catalog
from .design import Design, Standing
from .errors import InputError
from .stream.protocol import Field, Operation, Status

__all__ = ["Design", "Field", "InputError", "Operation", "Standing", "Status", "catalog"]
