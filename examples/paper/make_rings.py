"""Write a data set of two noisy rings, one inside the other:  python make_rings.py FILE"""

import sys

import pandas as pd
from sklearn.datasets import make_circles

ROWS = 240

X, ring = make_circles(ROWS, noise=0.25, factor=0.5, random_state=0)
table = pd.DataFrame(X.round(4), columns=["across", "up"])
table["class"] = ["inner" if own else "outer" for own in ring]
table.to_csv(sys.argv[1], index=False)
