- text: |-
    {
     "review": "StandardScaler subtracts each feature's training mean and divides by its training standard deviation; zero-variance features get a scale of 1. The stated rationale is that a feature with far larger variance may dominate; its examples are RBF kernels and regularised linear models, not k-NN. The scaler is sensitive to outliers [@standardscaler]. KNeighborsClassifier defaults to five neighbours, uniform votes and Euclidean distance. Distance ties at the k-th neighbour make results depend on training order [@kneighborsclassifier]. The passages give no accuracies.\n",
     "evidence": [
      {
       "source": "standardscaler",
       "kind": "method",
       "point": "Constant pixels are not rescaled.",
       "quote": "If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."
      },
      {
       "source": "standardscaler",
       "kind": "finding",
       "point": "The rationale for scaling.",
       "quote": "If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function and make the estimator unable to learn from other features correctly as expected."
      },
      {
       "source": "standardscaler",
       "kind": "pitfall",
       "point": "The scaler is sensitive to outliers.",
       "quote": "is sensitive to outliers, and the features may scale differently from each other in the presence of outliers."
      },
      {
       "source": "kneighborsclassifier",
       "kind": "method",
       "point": "Default k is five.",
       "quote": "n_neighbors : int, default=5 Number of neighbors to use by default",
       "name": "default_k",
       "value": 5
      },
      {
       "source": "kneighborsclassifier",
       "kind": "method",
       "point": "Default distance is Euclidean.",
       "quote": "results in the standard Euclidean distance when p = 2."
      },
      {
       "source": "kneighborsclassifier",
       "kind": "pitfall",
       "point": "Ties depend on training order.",
       "quote": "have identical distances but different labels, the results will depend on the ordering of the training data."
      }
     ]
    }
