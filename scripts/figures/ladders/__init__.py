"""The steps that engineers take to speed a kernel up, as WGSL."""

from ladders import (
    algorithms,
    blocks,
    fields,
    gathers,
    held_out,
    matrices,
    mixed,
    pipelines,
    rows,
    streams,
    tasks,
)

FITTED = [
    *matrices.LADDERS,
    *rows.LADDERS,
    *gathers.LADDERS,
    *streams.LADDERS,
    *algorithms.LADDERS,
    *mixed.LADDERS,
    *fields.LADDERS,
    *pipelines.LADDERS,
    *blocks.LADDERS,
    *tasks.LADDERS,
]
HELD_OUT = held_out.LADDERS
