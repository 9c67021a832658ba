"""The serial link: the host's driver, and a simulated board to use it on."""
