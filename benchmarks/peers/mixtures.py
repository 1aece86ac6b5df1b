"""What a careful scipy or scikit-learn user would write for I(X; component), in nats."""

import math
import time

import numpy as np
from scipy import integrate, special
from sklearn.mixture import GaussianMixture


def quad_nats(weights, means, variances, careful=False):
    sds = np.sqrt(variances)
    scale = weights / (sds * math.sqrt(2 * math.pi))
    parts = list(zip(scale.tolist(), means.tolist(), sds.tolist()))

    def integrand(x):
        if len(parts) <= 20:  # plain floats beat numpy on few components
            p = sum(c * math.exp(-0.5 * ((x - m) / s) ** 2) for c, m, s in parts)
        else:
            p = scale @ np.exp(-0.5 * ((x - means) / sds) ** 2)
        return -p * math.log(p) if p > 0 else 0.0

    cuts = (means + np.outer([-8, -4, -2, 0, 2, 4, 8], sds)).ravel() if careful else means[:: 1 + len(means) // 10]
    whole, _ = integrate.quad(
        integrand,
        (means - 10 * sds).min(),
        (means + 10 * sds).max(),
        points=cuts,
        limit=2000,
        epsabs=1e-10,
        epsrel=1e-10,
    )
    return whole - weights @ np.log(sds * math.sqrt(2 * math.pi * math.e))


def monte_carlo(weights, means, covariances, half_width, n=200_000):
    """The estimate from n draws, its standard error, and the seconds needed to reach a 95% half-width."""
    fit = GaussianMixture(len(weights), random_state=0)
    fit.weights_, fit.means_, fit.covariances_ = weights, means, covariances
    fit.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
    start = time.perf_counter()
    terms = special.entr(fit.predict_proba(fit.sample(n)[0])).sum(1)
    spent, error = time.perf_counter() - start, terms.std() / math.sqrt(n)
    return special.entr(weights).sum() - terms.mean(), error, spent * (1.96 * error / half_width) ** 2
