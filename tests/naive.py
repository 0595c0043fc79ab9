"""Each model's formula as its paper writes it, for one triple at a time."""

from collections import defaultdict

import numpy as np
from numpy.linalg import norm

from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.rules import walk


def correlate(h, c):
    """Equation 2 of the TransET paper."""
    d = len(h)
    return [sum(h[j] * c[(j + i) % d] for j in range(d)) for i in range(d)]


def transet_vectors(model, kernels="kernel"):
    """Entity, relation and kernel vectors in the paper's basis, by numpy's FFT."""
    d = model.settings.dim

    def vectors(table, conjugate, pair_scale, real_scale):
        real, imag = np.split(model.weights[table].double().numpy(), 2, axis=1)
        spectrum = (real + (-1j if conjugate else 1j) * imag) * pair_scale
        spectrum[:, 0] = real[:, 0] * real_scale
        if d % 2 == 0:
            spectrum = np.c_[spectrum, imag[:, 0] * real_scale]
        return np.fft.irfft(spectrum, d)

    orthonormal = (d / 2) ** 0.5, d**0.5
    return (
        vectors("entity", True, *orthonormal),
        vectors("shift", False, *orthonormal),
        vectors(kernels, False, 1, 1),
    )


def distance(model, head, relation, tail, side):
    settings, graph = model.settings, model.graph
    w = {name: table.double().numpy() for name, table in model.weights.items()}
    r = relation + len(graph.relations) * (settings.reverse and side == HEAD)
    h, t, p = w["entity"][head], w["entity"][tail], getattr(settings, "norm", None)

    def unit(name):
        return w[name][r] / norm(w[name][r])

    def on_plane(x):
        return x - (unit("normal") @ x) * unit("normal")

    def in_ball(x):
        return x / max(1, norm(x))

    def as_complex(x):
        return x[: len(x) // 2] + 1j * x[len(x) // 2 :]

    match settings.model:
        case "unstructured":
            return norm(h - t, p)
        case "transe":
            return norm(h + w["shift"][r] - t, p)
        case "transh":
            return norm(on_plane(h) + w["shift"][r] - on_plane(t), p)
        case "transr":
            return norm(w["matrix"][r] @ h + w["shift"][r] - w["matrix"][r] @ t, p)
        case "transd":
            (h, h_p), (t, t_p), eye = np.split(h, 2), np.split(t, 2), np.eye(settings.dim)
            m_h, m_t = (
                np.outer(in_ball(w["projector"][r]), in_ball(e_p)) + eye for e_p in (h_p, t_p)
            )
            return norm(m_h @ h + w["shift"][r] - m_t @ t, p)
        case "transet" | "transet_plus":
            entities, shifts, types = transet_vectors(model)
            domain, range_ = types[model.weights["slots"][r].numpy()]
            if settings.model == "transet_plus":
                domain = domain + transet_vectors(model, "domain_residual")[2][r]
                range_ = range_ + transet_vectors(model, "range_residual")[2][r]
                domain = _rotated(domain, w["angle"][r])
            return norm(
                correlate(entities[head], domain) + shifts[r] - correlate(entities[tail], range_), p
            )
        case "transrft":
            x, u = on_plane(h) + w["shift"][r] - on_plane(t), unit("direction")
            return norm(x - np.clip(x @ u, -settings.slack, settings.slack) * u, p)
        case "tkrl":
            m_h, m_t = (_type_matrix(model, w, r, slot) for slot in (0, 1))
            return norm(m_h @ h + w["shift"][r] - m_t @ t, p)
        case "krear":
            if not (attribute := int(w["attribute"][r])):
                return norm(h + w["shift"][r] - t, p)
            embedded = norm(np.tanh(w["matrix"][attribute] @ h + w["shift"][r]) - t, p)
            return embedded - settings.correlation * _correlation(graph, w, head, relation, tail)
        case "se":
            return norm(w["head_matrix"][r] @ h - w["tail_matrix"][r] @ t, p)
        case "sme_linear":
            (w1, w3), (w2, w4), (b, b_) = (
                w[n][0] for n in ("entity_maps", "relation_maps", "biases")
            )
            return -(w1 @ h + w2 @ w["relation"][r] + b) @ (w3 @ t + w4 @ w["relation"][r] + b_)
        case "sme_bilinear":
            left, right = (
                np.tensordot(w["relation"][r], w[n][0], 1) for n in ("head_tensor", "tail_tensor")
            )
            return -(left @ h + w["biases"][0, 0]) @ (right @ t + w["biases"][0, 1])
        case "lfm":
            terms = zip(w["mixture"][r], w["head_factors"][0], w["tail_factors"][0], strict=True)
            return -h @ sum(alpha * np.outer(u, v) for alpha, u, v in terms) @ t
        case "ntn":
            slices = [
                h @ s[:-1, :-1].T @ t + np.r_[s[-1, :-1], s[:-1, -1]] @ np.r_[h, t] + s[-1, -1]
                for s in np.split(w["tensor"][r], settings.slices)
            ]
            return -w["output"][r] @ np.tanh(slices)
        case "distmult":
            return -h @ np.diag(w["scale"][r]) @ t
        case "complex":
            return -(as_complex(h) * as_complex(w["scale"][r]) * as_complex(t).conj()).sum().real
        case "rotate":
            return norm(as_complex(h) * np.exp(1j * w["angle"][r]) - as_complex(t), p)
    raise AssertionError(f"{settings.model} has no naive twin here")


def _rotated(vector, angles):
    """The two frequencies that have no phase share the first angle."""
    factors = np.r_[np.cos(angles[0]), np.exp(1j * angles[1:]), np.sin(angles[0])]
    spectrum = np.fft.rfft(vector)
    return np.fft.irfft(spectrum * factors[: len(spectrum)], len(vector))


def _type_matrix(model, w, r, slot):
    chain = list(dict.fromkeys(model.weights["chains"][r, slot].tolist()))
    matrices = [np.eye(model.settings.dim) + w["matrix"][level] for level in chain]
    if model.settings.encoder == "rhe":
        return np.linalg.multi_dot([np.eye(model.settings.dim), *matrices])
    eta = model.settings.eta
    return np.average(matrices, 0, [(eta / (1 - eta)) ** level for level in range(len(chain))])


def _correlation(graph, w, head, relation, tail):
    holders = {}
    for h, r, t in graph.train.tolist():
        if w["attribute"][r]:
            holders.setdefault((r, t), set()).add(h)
    others = [who for (r, _), who in holders.items() if r != relation and head in who]
    chances = [len(who & holders.get((relation, tail), set())) / len(who) for who in others]
    return np.mean(chances) if chances else 0


def n3(model, head, relation, tail):
    """The penalty of one triple's rows: the cubed moduli of the numbers in its score."""
    name, vectors = model.settings.model, [head, tail]
    if "scale" in relation:
        vectors.append(relation["scale"])
    elif "shift" in relation:
        vectors += [model.project(head, relation, HEAD), model.project(tail, relation, TAIL)]
    if name in ("complex", "rotate", "transet", "transet_plus"):
        vectors = [each.unflatten(-1, (2, -1)).norm(dim=-2) for each in vectors]
    return sum(each.abs().pow(3).sum() for each in vectors)


def edges_of(graph):
    """The answers in train, by anchor and directed relation."""
    edges = defaultdict(set)
    for h, r, t in graph.train.tolist():
        edges[h, r].add(t)
        edges[t, r + len(graph.relations)].add(h)
    return edges


def path_ends(edges, anchor, rule):
    """The end of each path along a rule's body."""
    steps = [step for step in rule[1:] if step >= 0]
    found = [([anchor], 1)]
    for step in steps:
        found = [
            ([*visits, end], breadth * len(edges[visits[-1], step]))
            for visits, breadth in found
            for end in edges[visits[-1], step] - set(visits)
        ]
    return [visits[-1] for visits, breadth in found if breadth <= walk.BREADTH or len(steps) == 1]


def brute_force_ranks(scorer, triples, slack=0):
    """Raw and filtered. `slack` is added to the true answer's distance, relative to its size."""
    known, count = set(map(tuple, scorer.graph.known.tolist())), len(scorer.graph.entities)
    raw, filtered = np.zeros((2, len(triples), 2))
    for row, triple in enumerate(triples):
        for side in (HEAD, TAIL):
            candidates = np.tile(triple, (count, 1))
            candidates[:, ANSWER[side]] = np.arange(count)
            distances = scorer.distances(candidates, side).tolist()
            truth = distances[triple[ANSWER[side]]]
            truth += slack * (1 + abs(truth))
            for ranks, dropped in ((raw, {tuple(triple.tolist())}), (filtered, known)):
                others = [
                    d
                    for d, other in zip(distances, candidates.tolist(), strict=True)
                    if tuple(other) not in dropped
                ]
                ranks[row, side] = 1 + sum((d < truth) + (d == truth) / 2 for d in others)
    return raw, filtered
