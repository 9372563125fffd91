"""The steps that engineers take to speed a kernel up, as WGSL."""

from ladders import gathers, held_out, matrices, rows

FITTED = matrices.LADDERS + rows.LADDERS + gathers.LADDERS
HELD_OUT = held_out.LADDERS
