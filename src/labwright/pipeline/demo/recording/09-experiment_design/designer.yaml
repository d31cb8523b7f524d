- text: |-
    {
     "plan": {
      "question": "Does standardising the pixels improve k-NN accuracy on scikit-learn's digits, and why or why not?",
      "experiments": [
       {
        "id": "describe",
        "command": "python describe.py",
        "code": [
         "common.py",
         "describe.py"
        ]
       },
       {
        "id": "cv",
        "command": "python cv.py",
        "code": [
         "common.py",
         "cv.py"
        ],
        "conditions": {
         "Raw": {
          "scale_low": false,
          "scale_high": false
         },
         "Standardised": {
          "scale_low": true,
          "scale_high": true
         },
         "Quiet pixels scaled": {
          "scale_low": true,
          "scale_high": false
         },
         "Active pixels scaled": {
          "scale_low": false,
          "scale_high": true
         }
        },
        "seeds": 4,
        "replicates": "the shuffle of a stratified 5-fold cross-validation of the same 1797 images",
        "metrics": {
         "accuracy": {
          "better": "higher",
          "unit": "%",
          "label": "5-NN accuracy"
         }
        }
       },
       {
        "id": "controls",
        "command": "python controls.py",
        "code": [
         "common.py",
         "controls.py"
        ],
        "needs": [
         "cv"
        ]
       },
       {
        "id": "units",
        "command": "python units.py",
        "code": [
         "common.py",
         "units.py"
        ],
        "needs": [
         "cv"
        ]
       },
       {
        "id": "summary",
        "command": "python summary.py",
        "code": [
         "common.py",
         "summary.py"
        ],
        "needs": [
         "cv"
        ]
       },
       {
        "id": "figures",
        "command": "python figures.py",
        "code": [
         "figures.py"
        ],
        "needs": [
         "describe",
         "summary",
         "controls",
         "units"
        ]
       }
      ],
      "hypotheses": [
       {
        "id": "H1",
        "statement": "Standardising the pixels raises 5-NN accuracy.",
        "primary": true,
        "test": {
         "kind": "threshold",
         "experiment": "summary",
         "estimate": "std_minus_raw",
         "reference": 0,
         "expect": "higher"
        }
       },
       {
        "id": "H2",
        "statement": "Scaling only the active pixels gives higher 5-NN accuracy than standardising all pixels.",
        "test": {
         "kind": "threshold",
         "experiment": "summary",
         "estimate": "active_minus_std",
         "reference": 0,
         "expect": "higher"
        }
       },
       {
        "id": "H3",
        "statement": "Standardising raises 5-NN accuracy when the pixels are given random units spanning four decades.",
        "test": {
         "kind": "threshold",
         "experiment": "units",
         "estimate": "gain_mixed_units",
         "reference": 0,
         "expect": "higher"
        }
       }
      ]
     },
     "rationale": "Seeds only reshuffle the same images, so a t test over seeds would overstate certainty. Hypotheses therefore use paired differences (percentage points) over the 20 folds with the corrected resampled t interval: variance (1/20 + 1/4) s^2, 19 df. All statistics are fitted on training folds.\nQuiet pixels: training SD < 1 count; active: the rest. Pixels not scaled are divided by r, the RMS SD of the active pixels, so that the factorial's corners equal raw and standardised.\ndescribe (R3): per-pixel SD, share of non-zero images, weight, class information (eta squared); counts of constant and quiet pixels; quiet pixels' share of squared distance; validation against the sklearn pipeline.\ncv (R1, R2, R4): one 5-fold CV per trial; saves per-image correctness for k in 1,3,5,7,9,15,25 and, for Raw and Standardised, k tuned by leave-one-out within the training fold.\nsummary (R1, R2, R4): std_minus_raw, active_minus_std, factorial effects and shares in both orders, table over k; an image-level bootstrap as a second interval.\ncontrols (R4): on cv's folds: centre only, drop quiet pixels, permuted scales, min-max, quiet thresholds 0.5, 2 and 4. Also raw vs standardised with Manhattan distance (first shuffle) and contiguous folds.\nunits (R5): multiply pixels by 10^U(-a,a), a in 0, 0.25, 0.5, 1, 2, new factors per fold; gain_mixed_units is standardised minus unscaled at a=2.\nfigures: accuracy over k; pixel SD and weight maps; interventions; units sweep.\n",
     "data_sets": [
      {
       "name": "digits",
       "origin": "package",
       "description": "sklearn load_digits: 1797 8x8 images from 13 writers, no writer identifiers."
      },
      {
       "name": "digits with random units",
       "origin": "synthetic",
       "description": "The same images with each pixel multiplied by a random log-uniform factor."
      }
     ],
     "robustness": [
      "Predictions must agree with the sklearn StandardScaler + KNeighborsClassifier pipeline, apart from distance ties.",
      "Centring alone must reproduce raw predictions apart from ties.",
      "Standardised predictions must be invariant to units, apart from pixels constant in training."
     ]
    }
