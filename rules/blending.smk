# The study `blending`.
