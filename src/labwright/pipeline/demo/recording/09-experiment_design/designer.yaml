- text: |-
    {
     "plan": {
      "question": "Does standardising the pixels improve k-NN accuracy on scikit-learn's digits, and why or why not?",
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
        "id": "cv",
        "command": "python cv.py",
        "code": [
         "cv.py",
         "knn.py"
        ],
        "needs": [
         "data"
        ],
        "seeds": 5,
        "replicates": "the stratified five-fold split and the random pixel scales",
        "conditions": {
         "Raw": {
          "standardise": false,
          "drop": false,
          "rescale": false
         },
         "Standardised": {
          "standardise": true,
          "drop": false,
          "rescale": false
         },
         "Pruned raw": {
          "standardise": false,
          "drop": true,
          "rescale": false
         },
         "Pruned standardised": {
          "standardise": true,
          "drop": true,
          "rescale": false
         },
         "Rescaled raw": {
          "standardise": false,
          "drop": false,
          "rescale": true
         },
         "Rescaled standardised": {
          "standardise": true,
          "drop": false,
          "rescale": true
         }
        },
        "metrics": {
         "accuracy": {
          "better": "higher",
          "unit": "%",
          "label": "Accuracy"
         }
        }
       },
       {
        "id": "report",
        "command": "python report.py",
        "code": [
         "report.py"
        ],
        "needs": [
         "data",
         "cv"
        ]
       }
      ],
      "hypotheses": [
       {
        "id": "H1",
        "primary": true,
        "statement": "Standardising the pixels raises 5-NN accuracy.",
        "test": {
         "kind": "compare",
         "experiment": "cv",
         "metric": "accuracy",
         "treatment": "Standardised",
         "baseline": "Raw",
         "expect": "higher"
        }
       },
       {
        "id": "H2",
        "statement": "Dropping nearly constant pixels raises the accuracy of standardised 5-NN.",
        "test": {
         "kind": "compare",
         "experiment": "cv",
         "metric": "accuracy",
         "treatment": "Pruned standardised",
         "baseline": "Standardised",
         "expect": "higher"
        }
       },
       {
        "id": "H3",
        "statement": "Standardising raises accuracy when pixels have arbitrary scales.",
        "test": {
         "kind": "compare",
         "experiment": "cv",
         "metric": "accuracy",
         "treatment": "Rescaled standardised",
         "baseline": "Rescaled raw",
         "expect": "higher"
        }
       }
      ]
     },
     "rationale": "data: save digits as NumPy, describe pixel SDs, validate the NumPy k-NN in knn.py against scikit-learn.\ncv (NumPy only): one stratified 5-fold CV of Euclidean 5-NN, pooled accuracy in percent. drop removes pixels with training SD < 1; rescale multiplies each pixel by 10^U(-1,1). Save per-image correctness for k = 1, 3, 5, 9, 15.\nreport: paired image-bootstrap intervals (correctness averaged over seeds) for the differences (R1, R3), and for the share of the standardisation gap that pruning removes (R2); a table by k; one figure of paired differences and one of each pixel's share of squared distance. Seed intervals cover split noise only.\n",
     "data_sets": [
      {
       "name": "digits",
       "origin": "package",
       "description": "scikit-learn load_digits: 1797 8x8 images from 13 writers, without writer labels."
      }
     ],
     "robustness": [
      "NumPy k-NN agrees with scikit-learn up to distance ties.",
      "Transforms are fitted on training folds only, and folds are identical across conditions.",
      "Rescaled standardised matches Standardised, except through pixels constant in training."
     ]
    }
