"""The manual. Of it, only ``figures.json`` is installed, for ``pqhdl list``."""
