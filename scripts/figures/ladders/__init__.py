"""The steps that engineers take to speed a kernel up, as WGSL."""

from ladders import algorithms, gathers, held_out, matrices, rows, streams

FITTED = matrices.LADDERS + rows.LADDERS + gathers.LADDERS + streams.LADDERS + algorithms.LADDERS
HELD_OUT = held_out.LADDERS
