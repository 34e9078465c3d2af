name: compressor
studies: [shrink]
datasets: [wine, haberman]
splits: 2
shrink:
  trees: 30
  budgets: [0.1]
  methods:
    shrink: {}
    one_tree: {use: "one_tree.py:compress", params: {copies: 20}}
