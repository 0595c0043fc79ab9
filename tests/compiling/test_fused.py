"""Fused functions against torch itself, the cache of loops, and the routes without private names."""

import os
import subprocess
import sys
from functools import partial

import pytest
import torch
from torch.nn.functional import pad, softplus

from transkg.compiling import torch_private
from transkg.compiling.fused import Fused, Gathered
from transkg.compiling.inductor import Compiled
from transkg.compiling.lanes import LANES
from transkg.devices import fast_at_bfloat16

FORMULAS = {
    "signs": lambda x, y: -(x - y) * -x - (2 - y) + (-x + -y),
    "quotient": lambda x, y: x / (y * y + 1) + x**3 / 4,
    "series": lambda x, y: (3 * x).exp() / 100 + (9 * x).sin() * y.cos(),
    "logs": lambda x, y: (x.abs() + 1).log() + softplus(20 * y) + (x * x + 1).sqrt(),
    "limits": lambda x, y: x.clamp(-0.5, 0.5) + y.relu() + torch.maximum(x, y),
    "moves": lambda x, y: pad(torch.cat([x[:, 5:], y[:, :3].flip(1)], 1), (1, 1)).roll(2, 1),
    "sums": lambda x, y: x.mean(1, keepdim=True) * y + x.norm(dim=1, keepdim=True),
    "shares": lambda x, y: x.detach().softmax(1) * y + x * x.amax(1, keepdim=True).detach(),
    "loss": lambda x, y: (x * y).sum(1),
}


def rows(count, seed=0, width=11):
    return torch.randn(count, width, generator=torch.Generator().manual_seed(seed))


LEARNT = rows(4)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_and_gradients_are_torchs_for_any_number_of_rows(name, capsys):
    fused = Fused(FORMULAS[name])
    for count in (3 * LANES + 5, 1, 7, LANES):
        inputs = [rows(count, seed).requires_grad_() for seed in (1, 2)]
        found, expected = fused(*inputs), FORMULAS[name](*inputs)
        upstream = torch.rand_like(expected)
        torch.testing.assert_close(
            (found, torch.autograd.grad(found, inputs, upstream)),
            (expected, torch.autograd.grad(expected, inputs, upstream)),
            rtol=1e-4,
            atol=1e-4,
        )
    assert not capsys.readouterr().err


def test_rows_are_gathered_and_flags_followed_alike_on_any_number_of_threads(request):
    def function(flags, parts):
        return {"chosen": parts["own"].where(flags, -parts["rows"].sum(1)).exp()}

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    table, own, ids = rows(50), rows(20_000), torch.randint(50, (20_000, 3))
    flags, fused, found = own[:, :1] > 0, Fused(function), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        found.append(fused(flags, {"own": own, "rows": Gathered(table, ids)})["chosen"])
    assert fused.programs and torch.equal(*found)
    expected = function(flags, {"own": own, "rows": table[ids]})["chosen"]
    torch.testing.assert_close(found[0], expected, rtol=1e-4, atol=0)


def test_what_is_not_a_number_stays_so():
    x = rows(40)
    x[30, 2] = torch.nan
    assert Fused(lambda x: x.sum(1).relu().exp())(x).isnan().nonzero().tolist() == [[30]]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, ids: x.erf(), "erf"),
        (lambda x, ids: x * ids[:, None], "an id"),
        (lambda x, ids: x - x.mean(0), "other values"),
        (lambda x, ids: x - LEARNT.mean(0), "learnt table"),
        (lambda x, ids: x + 0 * torch.rand_like(x), "random"),
    ],
)
def test_what_cannot_be_fused_runs_as_it_is_and_says_so_once(function, cause, capsys):
    fused, arguments = Fused(function, [LEARNT]), (rows(30), torch.arange(30))
    for _ in range(2):
        assert torch.equal(fused(*arguments), function(*arguments))
    (line,) = capsys.readouterr().err.splitlines()
    assert "without compiling" in line and cause in line


@pytest.mark.parametrize(
    ("wrap", "module"), [(Fused, "utils._python_dispatch"), (Compiled, "_dynamo")]
)
def test_a_function_runs_without_torchs_private_modules(wrap, module, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, f"torch.{module}", None)
    monkeypatch.setitem(vars(torch), "_dynamo", None)
    assert torch.equal(wrap(torch.neg)(torch_private.any_length(rows(5))), -rows(5))
    assert "without compiling" in capsys.readouterr().err


def test_products_are_the_same_without_onednn_and_bfloat16(monkeypatch):
    a, b = rows(5), rows(9, 1)
    fast = torch_private.products(a, torch_private.packed(b, 5))
    monkeypatch.setattr(torch_private, "HAS_ONEDNN", False)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    torch.testing.assert_close(torch_private.products(a, torch_private.packed(b, 5)), fast)
    assert not fast_at_bfloat16(torch.device("cpu"))


LOOP = """
import numpy as np
from transkg.training.row_updates import sgd
ones = np.ones((1, 1), np.float32)
sgd(weights := 3 * ones, np.zeros(1, int), ones, 1.0, ones)
print(weights.item(), sgd.stats.cache_hits.total())
"""


@pytest.mark.slow
def test_loops_are_kept_shared_and_made_again_if_damaged(tmp_path):
    def outputs(processes=1, cache=tmp_path):
        options = {"env": os.environ | {"TRANSKG_COMPILED": str(cache)}, "stdout": subprocess.PIPE}
        started = [
            subprocess.Popen([sys.executable, "-c", LOOP], **options) for _ in range(processes)
        ]
        return [each.communicate()[0].decode().split() for each in started]

    assert [value for value, _ in outputs(processes=2)] == ["2.0", "2.0"]
    assert outputs() == [["2.0", "1"]]
    for damage in (lambda content: content[:-20], lambda content: content[::-1]):
        for suffix in ("nbc", "nbi"):
            (file,) = tmp_path.rglob(f"*.{suffix}")
            file.write_bytes(damage(file.read_bytes()))
            assert outputs() == [["2.0", "0"]]
    assert outputs() == [["2.0", "1"]]
    assert outputs(cache=file) == [["2.0", "0"]]  # no folder can be made there


FORKED = """
import os, torch
from transkg.compiling.fused import Fused
torch.set_num_threads(1)
double = Fused(lambda x: x + x)
double(torch.ones(3, 2))
if not os.fork():
    os._exit(int(double(torch.ones(3, 2)).sum()))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only there is a fork safe")
def test_a_process_can_fork_after_it_has_trained():
    assert subprocess.check_output([sys.executable, "-c", FORKED], text=True) == "12\n"
