# The members of a study that names none: quick, unlike each other, and from scikit-learn alone.
classification:
  logistic: {use: "sklearn.linear_model:LogisticRegression", standardise: true}
  logistic_shrunk:
    {use: "sklearn.linear_model:LogisticRegression", params: {C: 0.03}, standardise: true}
  discriminant: {use: "sklearn.discriminant_analysis:LinearDiscriminantAnalysis", standardise: true}
  naive_bayes: {use: "sklearn.naive_bayes:GaussianNB", params: {var_smoothing: 0.01}, standardise: true}
  splines:
    use: sklearn.linear_model:LogisticRegression
    steps: &splines [{use: "sklearn.preprocessing:SplineTransformer", params: {n_knots: 4, degree: 2}}]
    standardise: true
  quadratic_kernel:
    use: sklearn.linear_model:LogisticRegression
    steps: &quadratic [{use: "sklearn.kernel_approximation:Nystroem", params: {kernel: poly, degree: 2}}]
    standardise: true
  radial_kernel:
    use: sklearn.linear_model:LogisticRegression
    params: {C: 10}
    steps: [{use: "sklearn.kernel_approximation:Nystroem", params: {n_components: 150}}]
    standardise: true
  neighbours_5: {use: "sklearn.neighbors:KNeighborsClassifier", standardise: true}
  neighbours_15:
    use: sklearn.neighbors:KNeighborsClassifier
    params: &weighted {n_neighbors: 15, weights: distance, algorithm: brute}
    standardise: true
  tree_shallow: {use: "sklearn.tree:DecisionTreeClassifier", params: &shallow {max_depth: 4}}
  tree_deep: {use: "sklearn.tree:DecisionTreeClassifier", params: &deep {min_samples_leaf: 5}}
  forest: {use: "sklearn.ensemble:RandomForestClassifier", params: {n_estimators: 50}}
  forest_small:
    use: sklearn.ensemble:RandomForestClassifier
    params: &small_forest {n_estimators: 10, min_samples_leaf: 5}
  extra_trees: {use: "sklearn.ensemble:ExtraTreesClassifier", params: {n_estimators: 50}}
  extra_trees_small:
    use: sklearn.ensemble:ExtraTreesClassifier
    params: &small_extra {n_estimators: 10, min_samples_leaf: 3, max_features: 0.7}
  adaboost: {use: "sklearn.ensemble:AdaBoostClassifier", params: {n_estimators: 15}}
  boosting:
    use: sklearn.ensemble:HistGradientBoostingClassifier
    params: &boosting {max_iter: 40, learning_rate: 0.15, max_leaf_nodes: 12, max_bins: 63}
  boosting_shallow:
    use: sklearn.ensemble:GradientBoostingClassifier
    params: &shallow_boosting {n_estimators: 30, learning_rate: 0.25, max_depth: 2, max_features: sqrt}
  network:
    use: sklearn.neural_network:MLPClassifier
    params: &network {hidden_layer_sizes: [64], learning_rate_init: 0.01, alpha: 0.1, max_iter: 40}
    standardise: true
  network_small:
    use: sklearn.neural_network:MLPClassifier
    params: &small_network {hidden_layer_sizes: [8], activation: tanh, solver: lbfgs, alpha: 2, max_iter: 50}
    standardise: true

regression:
  ridge: {use: "sklearn.linear_model:Ridge", standardise: true}
  lasso: {use: "sklearn.linear_model:Lasso", params: {alpha: 0.03}, standardise: true}
  huber: {use: "sklearn.linear_model:HuberRegressor", standardise: true}
  splines: {use: "sklearn.linear_model:Ridge", steps: *splines, standardise: true}
  quadratic_kernel: {use: "sklearn.linear_model:Ridge", steps: *quadratic, standardise: true}
  radial_kernel:
    use: sklearn.linear_model:Ridge
    params: {alpha: 0.1}
    steps: [{use: "sklearn.kernel_approximation:Nystroem", params: {n_components: 150}}]
    standardise: true
  support_vectors: {use: "sklearn.svm:SVR", params: {epsilon: 0.2}, standardise: true}
  neighbours_5: {use: "sklearn.neighbors:KNeighborsRegressor", standardise: true}
  neighbours_15: {use: "sklearn.neighbors:KNeighborsRegressor", params: *weighted, standardise: true}
  tree_shallow: {use: "sklearn.tree:DecisionTreeRegressor", params: *shallow}
  tree_deep: {use: "sklearn.tree:DecisionTreeRegressor", params: *deep}
  forest: {use: "sklearn.ensemble:RandomForestRegressor", params: {n_estimators: 50, max_features: 0.4}}
  forest_small: {use: "sklearn.ensemble:RandomForestRegressor", params: *small_forest}
  extra_trees: {use: "sklearn.ensemble:ExtraTreesRegressor", params: {n_estimators: 50, max_features: 0.7}}
  extra_trees_small: {use: "sklearn.ensemble:ExtraTreesRegressor", params: *small_extra}
  adaboost: {use: "sklearn.ensemble:AdaBoostRegressor", params: {n_estimators: 15}}
  boosting: {use: "sklearn.ensemble:HistGradientBoostingRegressor", params: *boosting}
  boosting_shallow: {use: "sklearn.ensemble:GradientBoostingRegressor", params: *shallow_boosting}
  network: {use: "sklearn.neural_network:MLPRegressor", params: *network, standardise: true}
  network_small: {use: "sklearn.neural_network:MLPRegressor", params: *small_network, standardise: true}
