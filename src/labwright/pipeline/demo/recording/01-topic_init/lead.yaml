- calls:
  - tool: read_paper
    arguments:
      source: standardscaler
      first_page: 1
      last_page: 2
  - tool: read_paper
    arguments:
      source: digits_dataset
      first_page: 1
      last_page: 1
  - tool: read_paper
    arguments:
      source: kneighborsclassifier
      first_page: 1
      last_page: 2
- text: |-
    {
     "goal": "Find out whether per-pixel standardisation changes the held-out accuracy of Euclidean k-nearest neighbours on the scikit-learn digits, by how much, and through which mechanism, so as to say when the usual advice applies.",
     "kind": "experiment",
     "tests_a_hypothesis": true,
     "requirements": [
      {
       "id": "R1",
       "text": "A table gives cross-validated accuracy of default 5-NN on raw and standardised pixels (scaler fitted on training folds only), with the paired difference, an interval and a test that allow for overlapping folds."
      },
      {
       "id": "R2",
       "text": "A figure shows accuracy against k for raw and standardised pixels, and the two are compared with equal tuning of k inside the training folds."
      },
      {
       "id": "R3",
       "text": "A figure shows the per-pixel spread and how standardisation redistributes distance weight, with a number for the share that goes to nearly constant pixels."
      },
      {
       "id": "R4",
       "text": "The explanation is tested by intervention in the same comparison (such as a floor on the divisor or removal of nearly constant pixels), with how much of the gap it closes."
      },
      {
       "id": "R5",
       "text": "A control with pixels in arbitrary unequal units tests the premise of the usual advice, and leads to a practical recommendation."
      },
      {
       "id": "R6",
       "text": "A check on unshuffled contiguous folds shows whether the result depends on the split, with the caveat that images share writers whose identities are not given."
      }
     ],
     "papers": [
      {
       "key": "kneighborsclassifier",
       "title": "KNeighborsClassifier",
       "authors": [
        "The scikit-learn developers"
       ],
       "venue": "scikit-learn 1.9.1 documentation"
      },
      {
       "key": "standardscaler",
       "title": "StandardScaler",
       "authors": [
        "The scikit-learn developers"
       ],
       "venue": "scikit-learn 1.9.1 documentation"
      },
      {
       "key": "digits_dataset",
       "title": "Optical recognition of handwritten digits dataset",
       "authors": [
        "The scikit-learn developers"
       ],
       "venue": "scikit-learn 1.9.1 documentation"
      }
     ],
     "evidence": [
      {
       "source": "standardscaler",
       "kind": "finding",
       "point": "The rationale of the advice.",
       "quote": "If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function"
      },
      {
       "source": "standardscaler",
       "kind": "pitfall",
       "point": "Outliers distort the scaling.",
       "quote": "is sensitive to outliers, and the features may scale differently from each other in the presence of outliers"
      },
      {
       "source": "standardscaler",
       "kind": "method",
       "point": "Constant pixels get divisor one.",
       "quote": "variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1"
      },
      {
       "source": "digits_dataset",
       "kind": "parameter",
       "point": "All pixels share a unit and range.",
       "quote": "an input matrix of 8x8 where each element is an integer in the range 0..16"
      },
      {
       "source": "digits_dataset",
       "kind": "sample_size",
       "point": "The shipped images come from 13 writers.",
       "quote": "total of 43 people, 30 contributed to the training set and different 13 to the test set",
       "name": "writers",
       "value": 13
      },
      {
       "source": "kneighborsclassifier",
       "kind": "parameter",
       "point": "Default k.",
       "quote": "n_neighbors : int, default=5 Number of neighbors to use by default",
       "name": "default_k",
       "value": 5
      },
      {
       "source": "kneighborsclassifier",
       "kind": "pitfall",
       "point": "Distance ties depend on order.",
       "quote": "but different labels, the results will depend on the ordering of the training data"
      }
     ]
    }
