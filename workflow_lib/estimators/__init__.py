"""The scikit-learn side of the public API."""
