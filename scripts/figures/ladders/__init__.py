"""The steps that engineers take to speed a kernel up, as WGSL."""

from ladders import gathers, held_out, held_out_algorithms, matrices, rows

FITTED = matrices.LADDERS + rows.LADDERS + gathers.LADDERS
HELD_OUT = held_out.LADDERS + held_out_algorithms.LADDERS
