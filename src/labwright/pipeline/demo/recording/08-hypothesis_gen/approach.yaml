- text: |-
    {
     "approach": "Euclidean 5-NN with uniform votes on ten paired stratified 80/20 splits, in three conditions: raw pixels, standardised pixels (training statistics), and floored scaling (divisor is the larger of the training SD and the median training SD over pixels, fixed in advance). Tests are corrected for overlapping splits. The NumPy classifier is checked against scikit-learn in the data step.\n\nBeside it: accuracy against k, k tuned by leave-one-out within training data, pixel maps of SD and distance share, removal of nearly constant pixels (SD below one count), a control with random unequal units, and contiguous folds that cover every image once.\n\nMy account is that the pixels already share a unit, and that standardising inflates rarely inked pixels. It is overturned if flooring the divisor fails to recover accuracy. The directional hypothesis is that standardising lowers accuracy; a significant gain would contradict it.\n",
     "data_sets": [
      {
       "name": "digits",
       "origin": "package",
       "description": "sklearn.datasets.load_digits: 1797 8x8 images from 13 writers, without writer identities."
      }
     ],
     "packages": [
      "scikit-learn"
     ],
     "plan": {
      "question": "Does standardising pixels improve k-NN accuracy on the digits, and why or why not?",
      "experiments": [
       {
        "id": "data",
        "command": "python data.py",
        "code": [
         "data.py",
         "knn.py"
        ]
       },
       {
        "id": "compare",
        "command": "python compare.py",
        "code": [
         "compare.py",
         "knn.py"
        ],
        "needs": [
         "data"
        ],
        "conditions": {
         "raw pixels": {
          "scaling": "raw"
         },
         "standardised pixels": {
          "scaling": "std"
         },
         "floored scaling": {
          "scaling": "floor"
         }
        },
        "seeds": 10,
        "replicates": "stratified random 80/20 split",
        "test_fraction": 0.2,
        "metrics": {
         "accuracy": {
          "label": "5-NN accuracy",
          "unit": "%",
          "better": "higher"
         }
        }
       },
       {
        "id": "figures",
        "command": "python figures.py",
        "code": [
         "figures.py",
         "knn.py"
        ],
        "needs": [
         "data",
         "compare"
        ]
       }
      ],
      "hypotheses": [
       {
        "id": "H1",
        "statement": "Standardising the pixels lowers 5-NN accuracy relative to raw pixels.",
        "primary": true,
        "test": {
         "kind": "compare",
         "experiment": "compare",
         "metric": "accuracy",
         "treatment": "standardised pixels",
         "baseline": "raw pixels",
         "expect": "lower"
        }
       },
       {
        "id": "H2",
        "statement": "Flooring the divisor at the median pixel standard deviation gives higher 5-NN accuracy than full standardisation.",
        "primary": false,
        "test": {
         "kind": "compare",
         "experiment": "compare",
         "metric": "accuracy",
         "treatment": "floored scaling",
         "baseline": "standardised pixels",
         "expect": "higher"
        }
       }
      ]
     },
     "novelty": [
      {
       "verdict": "related",
       "source": "standardscaler",
       "quote": "Standardization of a dataset is a common requirement for many machine learning estimators"
      },
      {
       "verdict": "not_found"
      }
     ]
    }
