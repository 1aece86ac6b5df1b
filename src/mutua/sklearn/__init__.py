"""mutua for scikit-learn: drop-in scores for features and clusterings, and a selector that skips redundancy."""

from mutua.sklearn.clustering import adjusted_mutual_info_score, mutual_info_score, normalized_mutual_info_score
from mutua.sklearn.features import MutualInformationSelector, mutual_info_classif, mutual_info_regression

__all__ = [
    "MutualInformationSelector",
    "adjusted_mutual_info_score",
    "mutual_info_classif",
    "mutual_info_regression",
    "mutual_info_score",
    "normalized_mutual_info_score",
]
