"""Pools of classifiers: training, adapters for fitted ensembles, and votes."""
