# Makes a column of the table for boosted models in docs/shrink-study.md.
name: shrink-lightgbm
splits: 5
splits_per_job: 1
shares: {train: 2, validation: 0, test: 1}
studies: [shrink]
metrics: [log_loss, error]
shrink: {forest: lightgbm, trees: 100, sizes: [10], methods: [shrink]}
datasets: [german, magic, spambase, tic-tac-toe, optdigits, satimage, segment, vehicle, vowel, whitewine]
