"""The baseline scenario written the two ways a modeller would write it without this project.

Each function gives the seconds of the step loop alone, with the mean and variance of credence taken at every step.
"""

import math
import time

import numpy as np
import scipy.sparse as sp

CAP = math.log(999)


def build_population(n):
    rng = np.random.default_rng(0)
    half = n // 2
    a = rng.integers(0, n, n * 5)
    b = rng.integers(0, half, a.size) + half * ((a >= half) == (rng.random(a.size) < 0.8))
    ties = sp.coo_array((np.ones((a != b).sum()), (a[a != b], b[a != b])), shape=(n, n))
    ties = ((ties + ties.T) > 0).astype(np.float32).tocsr()
    ties.indices, ties.indptr = ties.indices.astype(np.int32), ties.indptr.astype(np.int32)
    favours = np.arange(n) < half
    prior = rng.beta(np.where(favours, 6, 4), np.where(favours, 4, 6))
    return ties, favours, np.log(prior / (1 - prior)), rng.beta(0.72, 5.28, n)


def time_numpy(ties, favours, prior, gamma, steps):
    f = np.float32
    rng, n, degree = np.random.default_rng(1), len(prior), np.diff(ties.indptr).astype(f)
    prior, gamma, inverse = prior.astype(f), gamma.astype(f), 1 / np.maximum(degree, 1)
    u_yes, u_no = (1 + 0.5 * favours).astype(f), (1 + 0.5 * ~favours).astype(f)
    odds, report, post, fake = prior.copy(), prior > 0, np.zeros(n, f), np.zeros(n, bool)
    start = time.perf_counter()
    for _ in range(steps):
        u = rng.random((4, n), dtype=f)
        media, fabricated = u[0] < 0.3, u[1] < 0.05
        peer = ties.indices[np.minimum(ties.indptr[:-1] + (u[2] * degree).astype(np.int32), ties.nnz - 1)]
        item = np.where(media, np.where(fabricated, f(-0.5), 0.1 + 0.447 * rng.standard_normal(n, dtype=f)), post[peer])
        fabricated = np.where(media, fabricated, fake[peer])
        accepted = (item != 0) & (u[3] >= np.where(fabricated, f(0.3), f(0.05)))
        odds += 0.1 * (prior - odds)
        push = np.copysign(np.log(0.5 + 0.5 * np.exp(gamma * abs(odds))), odds)
        odds = np.clip(odds + accepted * (np.where(media, f(1), f(0.5)) * item + push), -CAP, CAP)
        norm, credence = (ties @ report.astype(f)) * inverse, 1 / (1 + np.exp(-odds))
        report = credence * (u_yes + 2 * norm) > (1 - credence) * (u_no + 2 * (1 - norm))
        keep, new = (post > 0) == report, accepted & ((item > 0) == report)
        post, fake = np.where(new, item, post * keep), np.where(new, fabricated, fake & keep)
        credence.mean(), credence.var()
    return time.perf_counter() - start


def time_mesa(ties, favours, prior, gamma, steps):
    import mesa

    class ReferenceAgent(mesa.Agent):
        def compute_next_state(self):
            rng, item, fabricated, trust = self.random, 0.0, False, 1.0
            if rng.random() < 0.3:
                fabricated = rng.random() < 0.05
                item = -0.5 if fabricated else rng.gauss(0.1, 0.447)
            elif self.peers:
                peer = rng.choice(self.peers)
                item, fabricated, trust = peer.post, peer.fake, 0.5
            accepted = item != 0 and rng.random() >= (0.3 if fabricated else 0.05)
            self.odds += 0.1 * (self.prior - self.odds)
            if accepted:
                push = math.copysign(math.log(0.5 + 0.5 * math.exp(self.gamma * abs(self.odds))), self.odds)
                self.odds = min(CAP, max(-CAP, self.odds + trust * item + push))
            norm = sum(p.report for p in self.peers) / len(self.peers) if self.peers else 0.5
            b = self.credence = 1 / (1 + math.exp(-self.odds))
            report = b * (1 + 0.5 * self.favours + 2 * norm) > (1 - b) * (1.5 - 0.5 * self.favours + 2 * (1 - norm))
            if accepted and (item > 0) == report:
                self.next = report, item, fabricated
            else:
                self.next = (report, self.post, self.fake) if (self.post > 0) == report else (report, 0.0, False)

        def commit_state(self):
            self.report, self.post, self.fake = self.next

    model = mesa.Model(rng=1)
    agents = [ReferenceAgent(model) for _ in prior]
    for i, p in enumerate(agents):
        p.odds = p.prior = float(prior[i])
        p.gamma, p.favours, p.report, p.post, p.fake = float(gamma[i]), bool(favours[i]), p.odds > 0, 0.0, False
        p.peers = [agents[j] for j in ties.indices[ties.indptr[i] : ties.indptr[i + 1]]]
    start = time.perf_counter()
    for _ in range(steps):
        model.agents.do("compute_next_state")
        model.agents.do("commit_state")
        credence = np.array(model.agents.get("credence"))
        credence.mean(), credence.var()
    return time.perf_counter() - start
