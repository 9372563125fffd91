"""The steps that engineers take to speed a kernel up, as WGSL."""

from ladders import fitted, held_out

FITTED = fitted.LADDERS
HELD_OUT = held_out.LADDERS
