"""What the KEMs on the polynomial engine share: a datapath, its masked form, and program parts."""
