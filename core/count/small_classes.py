from __future__ import annotations
import numpy as np
def reaches(masses, least):
    return masses >= least*(1-1e-9)
