# A study that runs as it is:  ensprune run --configfile config.yaml
# A key that you leave out takes its default.

name: mine      # The report is reports/mine/index.html; work files go to results/mine/.
seed: 0
splits: 10      # Random splits of each data set into training, validation and test rows.
# resampling: {kind: cross_validation, folds: 5, repeats: 2}  # Or folds, in their place.
metrics: [error]  # The first one ranks. With a rare class, try [roc_auc, error].

datasets:
  # These come with ensprune.
  breast: {}
  glass: {}
  ionosphere: {}
  sonar: {}
  vehicle: {}
  # Your own file. `ensprune inspect churn.csv` shows how it will be read.
  # churn: {path: churn.csv, label: left, drop: [id]}

# The ensemble to prune, trained anew on each split.
pool: {kind: random_trees, size: 100}
# Or any scikit-learn classifiers. They are not trees, so give dep {diversity: behaviour}.
# pool:
#   kind: classifiers
#   size: 30
#   members:
#     - {use: "sklearn.naive_bayes:GaussianNB"}
#     - {use: "sklearn.neighbors:KNeighborsClassifier", params: {n_neighbors: 3}}

methods:
  # Built in; `ensprune methods` lists them.
  all: {}
  reduce_error: {}
  dep: {}
  md: {}
  # Yours. After an edit to the file, only these run again.
  mine: {use: "my_method.py:MyPruner", params: {size: 15}}
  my_criterion: {use: "my_method.py:right_on_close_rows"}
