"""The study shrink: what does shrinking gain over retraining?"""
