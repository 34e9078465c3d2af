"""The study pruning: which method keeps the best members?"""
