- text: |-
    {
     "goal": "Find out whether per-pixel standardisation (fitted on training data only) improves held-out accuracy of k-nearest neighbours on scikit-learn's digits, and what explains the difference, so that a practitioner knows whether the usual advice applies to features that already share a scale.\n",
     "kind": "experiment",
     "requirements": [
      {
       "id": "R1",
       "text": "Report held-out k-NN accuracy with raw and with standardised pixels on the same repeated splits, and their paired difference with its uncertainty."
      },
      {
       "id": "R2",
       "text": "Test an explanation of the difference, namely that standardising up-weights nearly constant pixels, with control conditions that remove or limit that up-weighting, and report how much of the difference they remove."
      },
      {
       "id": "R3",
       "text": "Say what the result means for the usual advice, by comparing with the same data when pixels are given unequal arbitrary scales, and state the limits of the conclusion."
      }
     ]
    }
