"""Shrink a forest that reads digits to 4 kB, and write it, some new rows and Python's labels."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from ensprune import export, shrink

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X.astype(np.float32), y, random_state=0)
forest = RandomForestClassifier(100, random_state=0).fit(X_train, y_train)
small = shrink(forest, X_train, y_train, max_bytes=4096, format="c", random_state=0)
export(small, "digits.h", X_train)
print(
    f"Accuracy: {forest.score(X_test, y_test):.3f} before, {small.score(X_test, y_test):.3f} after"
)

X_test[::10, ::7] = np.nan  # Some readings fail.
cells = (", ".join("NAN" if np.isnan(cell) else f"{cell}f" for cell in row) for row in X_test)
Path("rows.inc").write_text("".join(f"{{{row}}},\n" for row in cells))
Path("python.txt").write_text("".join(f"{label}\n" for label in small.predict(X_test)))
