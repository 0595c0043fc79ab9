"""Runs a program of scalar instructions on many rows, with one loop that numba compiles once.

A register holds one number of each of LANES rows, so an instruction is a few SIMD operations, and all
of a formula's intermediates stay in the processor's cache.
"""

import math
from enum import IntEnum, auto
from typing import NamedTuple

import numba
import numpy as np
import torch

from transkg.compiling.loops import in_parts, inner, loop
from transkg.compiling.transposing import BYTES, id_at, transpose

LANES = 64
WORK_PER_THREAD = 2**17  # instructions × rows, for a thread to repay its start


class Op(IntEnum):
    """A comparison gives 1 or 0."""

    ADD = 0
    SUBTRACT = auto()
    MULTIPLY = auto()
    MULTIPLY_ADD = auto()  # a · b + c
    MULTIPLY_SUBTRACT = auto()  # a · b − c
    SUBTRACT_PRODUCT = auto()  # c − a · b
    DIVIDE = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    LESS = auto()
    AT_MOST = auto()
    WHERE = auto()  # b if a, else c
    ABS = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()


class Program(NamedTuple):
    """The first registers hold the constants, and the next ones the inputs."""

    instructions: np.ndarray  # (instructions, 5): an Op, the register to write, and three to read
    constants: np.ndarray
    results: np.ndarray  # the register of each number of each output
    size: int  # how many registers it uses


# Where the numbers of an input or output are: the address of a table of float32, and its width; then
# the address and the stride of the ids that choose its rows, or 0 and the stride of the rows.
Place = tuple[int, int, int, int]


def run(program: Program, inputs: np.ndarray, outputs: np.ndarray, rows: np.ndarray) -> None:
    """Compute some rows of the outputs. Each line of `inputs` and `outputs` is a `Place`."""
    parts = min(torch.get_num_threads(), len(rows) * len(program.instructions) // WORK_PER_THREAD)
    in_parts(_run_in_parts, max(1, parts), *program, inputs, outputs, rows)


@loop(parallel=True)
def _run_in_parts(
    parts: int,
    instructions: np.ndarray,
    constants: np.ndarray,
    results: np.ndarray,
    size: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
    rows: np.ndarray,
) -> None:
    share = -(-len(rows) // (parts * LANES)) * LANES
    for part in numba.prange(parts):
        own = rows[part * share : (part + 1) * share]
        _run(instructions, constants, results, size, inputs, outputs, own)


@inner
def _run(
    instructions: np.ndarray,
    constants: np.ndarray,
    results: np.ndarray,
    size: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
    rows: np.ndarray,
) -> None:
    registers, every = np.zeros((size, LANES), np.float32), np.empty(size, np.int64)
    for number in range(size):
        every[number] = np.int64(registers.ctypes.data) + BYTES * LANES * number
    for number in range(len(constants)):
        for lane in range(LANES):
            registers[number, lane] = constants[number]
    final = np.empty(len(results), np.int64)
    for number in range(len(results)):
        final[number] = every[results[number]]

    for first in range(0, len(rows), LANES):
        block, start = rows[first : first + LANES], len(constants)
        for place in inputs:
            transpose(_addresses(place, block), every[start : start + place[1]])
            start += place[1]
        _execute(instructions, registers)
        start = 0
        for place in outputs:
            transpose(final[start : start + place[1]], _addresses(place, block))
            start += place[1]


@inner
def _addresses(place: np.ndarray, rows: np.ndarray) -> np.ndarray:
    table, width, ids, stride = place[0], place[1], place[2], place[3]
    found = np.empty(len(rows), np.int64)
    for number in range(len(rows)):
        at = rows[number] * stride
        found[number] = table + BYTES * width * (id_at(ids + 8 * at) if ids else at)
    return found


@inner(fastmath={"contract"}, error_model="numpy")
def _execute(instructions: np.ndarray, r: np.ndarray) -> None:
    lanes, one, zero = range(LANES), np.float32(1), np.float32(0)
    for n in range(len(instructions)):
        op, to = instructions[n, 0], instructions[n, 1]
        a, b, c = instructions[n, 2], instructions[n, 3], instructions[n, 4]
        if op == Op.MULTIPLY_ADD:
            for i in lanes:
                r[to, i] = r[a, i] * r[b, i] + r[c, i]
        elif op == Op.MULTIPLY:
            for i in lanes:
                r[to, i] = r[a, i] * r[b, i]
        elif op == Op.ADD:
            for i in lanes:
                r[to, i] = r[a, i] + r[b, i]
        elif op == Op.SUBTRACT:
            for i in lanes:
                r[to, i] = r[a, i] - r[b, i]
        elif op == Op.MULTIPLY_SUBTRACT:
            for i in lanes:
                r[to, i] = r[a, i] * r[b, i] - r[c, i]
        elif op == Op.SUBTRACT_PRODUCT:
            for i in lanes:
                r[to, i] = r[c, i] - r[a, i] * r[b, i]
        elif op == Op.DIVIDE:
            for i in lanes:
                r[to, i] = r[a, i] / r[b, i]
        elif op == Op.MAXIMUM:  # it keeps an `a` that is not a number, as does the next
            for i in lanes:
                r[to, i] = r[b, i] if r[a, i] < r[b, i] else r[a, i]
        elif op == Op.MINIMUM:
            for i in lanes:
                r[to, i] = r[b, i] if r[b, i] < r[a, i] else r[a, i]
        elif op == Op.LESS:
            for i in lanes:
                r[to, i] = one if r[a, i] < r[b, i] else zero
        elif op == Op.AT_MOST:
            for i in lanes:
                r[to, i] = one if r[a, i] <= r[b, i] else zero
        elif op == Op.WHERE:
            for i in lanes:
                yes, no = r[b, i], r[c, i]
                r[to, i] = yes if r[a, i] != 0 else no
        elif op == Op.ABS:
            for i in lanes:
                r[to, i] = abs(r[a, i])
        elif op == Op.SQRT:
            for i in lanes:
                r[to, i] = np.sqrt(r[a, i])
        elif op == Op.EXP:
            for i in lanes:
                r[to, i] = _exp(r[a, i])
        elif op == Op.LOG:
            for i in lanes:
                r[to, i] = np.log(r[a, i])
        elif op == Op.SIN:
            for i in lanes:
                r[to, i] = _sin(r[a, i])


# The C library's exp and sin take one number at a time, which is ten times slower than these series.

EXP_SERIES = tuple(np.float32(1 / math.factorial(n)) for n in range(6, -1, -1))
SIN_SERIES = tuple(np.float32((-1) ** n / math.factorial(2 * n + 1)) for n in range(8, -1, -1))
LOG_2, TURN = np.float32(math.log(2)), np.float32(math.tau)


@inner(inline="always")
def _polynomial(coefficients: tuple[np.float32, ...], x: np.float32) -> np.float32:
    total = np.float32(0)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@inner(inline="always")
def _exp(x: np.float32) -> np.float32:
    twos = np.rint(min(max(x, np.float32(-87)), np.float32(88)) * np.float32(1 / LOG_2))
    power = np.int32((np.int32(twos) + 127) << 23).view(np.float32)  # 2 ** twos
    found = power * _polynomial(EXP_SERIES, x - twos * LOG_2)
    return np.float32(0) if x < -80 else found  # what is smaller would soon be slow denormals


@inner(inline="always")
def _sin(x: np.float32) -> np.float32:
    x -= TURN * np.rint(x * np.float32(1 / TURN))
    return x * _polynomial(SIN_SERIES, x * x)
