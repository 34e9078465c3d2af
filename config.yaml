# The default study. A key in your own config replaces the same key here, whole.
# docs/config.md describes every key, and gives the defaults of those that are not here.
datasets: [breast, german, glass, heart-statlog, ionosphere, letter-ah, sonar, vehicle, vote, wine]
