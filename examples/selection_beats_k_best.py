"""Where columns repeat each other, the k best columns are not the best k columns."""

import numpy as np
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from mutua.sklearn import MutualInformationSelector

random = np.random.default_rng(0)
causes = random.normal(size=(3000, 4))
y = causes @ [2.0, 1.5, 1.2, 1.0] + random.normal(size=3000) > 0
# Each cause is measured five times, with a little noise, and ten more columns are noise alone.
X = np.hstack([causes.repeat(5, axis=1) + 0.1 * random.normal(size=(3000, 20)), random.normal(size=(3000, 10))])

for selector in SelectKBest(mutual_info_classif, k=4), MutualInformationSelector(k=4):
    accuracy = cross_val_score(make_pipeline(selector, LogisticRegression()), X, y).mean()
    print(f"{type(selector).__name__}: accuracy {accuracy:.3f}")
