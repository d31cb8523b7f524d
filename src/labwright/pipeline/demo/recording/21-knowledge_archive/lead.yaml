- text: |-
    {
     "findings": [
      "Standardising lowered 5-NN accuracy on scikit-learn's digits from 98.55% to 97.54%.",
      "Removing nearly constant digit pixels closed 59% (95% CI 38% to 86%) of the standardisation gap at k = 5, but much less at k = 9 and 15.",
      "With digit pixels multiplied by random factors from 0.1 to 10, standardising gained 7.9 points (95% CI 3.2 to 12.5)."
     ],
     "lessons": [
      "Sweep the low-variance cut-off and k, since one setting gives a fragile estimate of the share explained.",
      "Re-splitting one data set measures only split noise, so also give intervals over images."
     ]
    }
