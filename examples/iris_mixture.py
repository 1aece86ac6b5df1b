"""How much does an iris's sepal length say about its mixture component? By both routes, which must agree."""

from sklearn.datasets import load_iris

import mutua


def show(title, mixture):
    print(title)
    for route, nats in mutua.decompose("x0", "component", source=mixture, unit="nats").routes.items():
        print(f"  {route} = {nats:.6f} nats")


stopped_early = mutua.Mixture(
    weights=[0.4508281467947054, 0.43115467803934443, 0.1180171751659502],
    means=[6.197170746028826, 5.099886425139892, 7.20771734848134],
    covariances=[0.1734540477069464, 0.15135152889950276, 0.19680337498413494],
)
show("Three components, as scikit-learn's default stopping rule leaves them:", stopped_early)
show("Three components, from Mixture.fit:", mutua.Mixture.fit(load_iris().data[:, 0], components=3))
